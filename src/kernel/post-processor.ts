import { kindWithMethod } from './kinds.js';

/**
 * A bean with either of these methods is made before the others, and sees each of them. A method may return a
 * replacement for the bean, or a promise of one; `undefined` keeps it.
 */
export interface BeanPostProcessor {
  /** The container calls it once the bean has its properties, before its init methods. */
  postProcessBeforeInitialization?(bean: unknown, name: string): unknown;
  /** The container calls it after the bean's init methods, before any other bean receives it. */
  postProcessAfterInitialization?(bean: unknown, name: string): unknown;
}

export const POST_PROCESSOR = kindWithMethod(
  'a bean post-processor',
  'postProcessBeforeInitialization',
  'postProcessAfterInitialization',
);
