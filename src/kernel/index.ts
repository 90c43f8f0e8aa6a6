export { ApplicationContext } from './application-context.js';
export type {
  ApplicationContextAware,
  BeanFactoryAware,
  BeanNameAware,
  BeanPostProcessor,
  DisposableBean,
  FactoryBean,
  InitializingBean,
  Ordered,
  SmartInitializingSingleton,
} from './conventions.js';
