export type { DisposableBean, FactoryBean, InitializingBean } from './conventions.js';
export type { BeanPostProcessor } from './post-processor.js';
