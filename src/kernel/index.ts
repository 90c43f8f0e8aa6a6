export type { DisposableBean, FactoryBean } from './conventions.js';
export type { BeanPostProcessor } from './post-processor.js';
