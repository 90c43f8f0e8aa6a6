import type { ArchiveContext, ArchiveOperationHandler } from './handler.js';

type Call = (entries: readonly object[], context: ArchiveContext) => Promise<void> | void;

/** The start of a function's source, if all that it takes is a rest parameter. The groups say which form it has. */
const REST_ONLY = /^(?:async\s*)?(?<method>archive\s*)?\(\s*\.\.\.\s*(?<name>[\w$]+)\s*\)/;

/**
 * How to call a handler. Java's `archive(Object...)` becomes a method with a rest parameter, which wants the entries
 * themselves. An arrow function of that form, or a method that hands all its arguments on, is a wrapper instead.
 */
export function callOf(handler: ArchiveOperationHandler, warn: (message: string) => void): Call {
  const source = sourceOf(handler);
  const { method, name } = REST_ONLY.exec(source)?.groups ?? {};
  if (name !== undefined) {
    const rest = name.replaceAll('$', '\\$');
    const handsOn = new RegExp(String.raw`(archive|\.call)\([^()]*\.\.\.${rest}\b|\.apply\([^()]*\b${rest}\b`);
    if (method && !handsOn.test(source.slice(source.indexOf(')')))) {
      return (entries) => (handler as unknown as { archive(...entries: object[]): Promise<void> }).archive(...entries);
    }
    warn(
      `takes archive(...${name}) of its handler for a wrapper, and calls it with an array and a context. ` +
        'Declare it as archive(entries, context) in place of the rest parameter.',
    );
  }
  return (entries, context) => handler.archive(entries, context);
}

/** Looks past a replacement on the instance, such as that of `@Transactional`, for the method as it was written. */
function sourceOf(handler: object | null): string {
  if (!handler) return '';
  const own: unknown = Object.getOwnPropertyDescriptor(handler, 'archive')?.value;
  const isWritten = typeof own === 'function' && own.name === 'archive';
  return isWritten ? Function.prototype.toString.call(own) : sourceOf(Reflect.getPrototypeOf(handler));
}
