export type { BeanPostProcessor } from './post-processor.js';
