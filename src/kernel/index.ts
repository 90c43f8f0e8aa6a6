export type { BeanPostProcessor, DisposableBean, FactoryBean } from './conventions.js';
