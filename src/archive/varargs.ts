import { SetupError } from '../common/faults.js';
import type { ArchiveContext, ArchiveOperationHandler } from './handler.js';

type Call = (entries: readonly object[], context: ArchiveContext) => Promise<void> | void;
type Written = { readonly name: string; readonly length: number };
type Varargs = { archive(...entries: object[]): Promise<void> | void };

/** The start of a function's source, if all that it takes is a rest parameter. */
const REST_ONLY = /^(?:async\s*)?(?:(?<method>archive)|function\s*\w*)?\s*\(\s*\.\.\.\s*(?<name>[\w$]+)\s*\)/;

/**
 * How to call a handler. Java's `archive(Object...)` becomes a method with a rest parameter, which wants the entries
 * themselves. Any other function with only a rest parameter may be that too, or a wrapper of the usual form.
 */
export function callOf(handler: ArchiveOperationHandler): Call {
  const usual: Call = (entries, context) => handler.archive(entries, context);
  // An arrow function in a compiled class field has no name.
  const written =
    writtenMethodOf(handler) ??
    (handler.archive.name === '' ? (Reflect.get(handler, 'archive') as Written) : undefined);
  if (!written || written.length > 0) return usual;
  if (written.name === 'bound archive') return checked(usual);
  const source = Function.prototype.toString.call(written);
  const { method, name } = REST_ONLY.exec(source)?.groups ?? {};
  if (name === undefined) return usual;
  const rest = name.replaceAll('$', '\\$');
  const handsOn = new RegExp(
    String.raw`(archive|\.call)\([^()]*\.\.\.${rest}\b|\.apply\([^()]*\b${rest}\b|\]\s*=\s*${rest}\b`,
  );
  if (!method || handsOn.test(source.slice(source.indexOf(')')))) return checked(usual);
  return (entries) => (handler as unknown as Varargs).archive(...entries);
}

/** A function that takes the array for an entry never looks into it, and has then stored nothing. */
function checked(call: Call): Call {
  return async (entries, context) => {
    let [first] = entries;
    let wasRead = false;
    const watched = Object.defineProperty([...entries], 0, {
      get: () => ((wasRead = true), first),
      set(entry: object) {
        first = entry;
      },
    });
    await call(watched, context);
    if (wasRead) return;
    throw new SetupError(
      'The handler was given an array of entries and a context, and did not read the array. ' +
        'Declare its method as archive(entries, context), in place of a rest parameter',
    );
  };
}

/** Looks past a replacement on the instance, such as that of `@Transactional`, for the method as it was written. */
function writtenMethodOf(handler: object | null): Written | undefined {
  if (!handler) return undefined;
  const own: unknown = Object.getOwnPropertyDescriptor(handler, 'archive')?.value;
  const isWritten = typeof own === 'function' && /^(bound )?archive$/.test(own.name);
  return isWritten ? own : writtenMethodOf(Reflect.getPrototypeOf(handler));
}
