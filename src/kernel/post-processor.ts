import { kindWithMethod } from './kinds.js';

/**
 * A bean with either of these methods is made before the others, and sees each of them. A method may return a
 * replacement for the bean, or a promise of one; `undefined` keeps it.
 */
export interface BeanPostProcessor {
  postProcessBeforeInitialization?(bean: unknown, name: string): unknown;
  postProcessAfterInitialization?(bean: unknown, name: string): unknown;
}

export const POST_PROCESSOR = kindWithMethod(
  'a bean post-processor',
  'postProcessBeforeInitialization',
  'postProcessAfterInitialization',
);
