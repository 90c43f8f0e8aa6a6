import type { ResolveHook } from 'node:module';

const runningCopy = new URL('./index.js', import.meta.url).href;

/** A unit started by another copy would not know the decorators and documents of the test's `spaceunit`. */
export const resolve: ResolveHook = (specifier, context, next) =>
  specifier === 'spaceunit/testing' ? { url: runningCopy, shortCircuit: true } : next(specifier, context);
