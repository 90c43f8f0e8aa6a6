import type { Diagnostics, SourceLocation } from '../common/diagnostic.js';
import { SpaceUnitError } from '../common/errors.js';

/** A mistake that ends one step, such as reading a file. The caller reports it and goes on with the next. */
export class Problem extends SpaceUnitError {
  constructor(
    message: string,
    readonly suggestion?: string,
    readonly at?: SourceLocation,
  ) {
    super(message);
  }
}

/** Runs a step. Its problem is reported where it knows itself to be, or else at `at`. */
export function attempt<T>(diagnostics: Diagnostics, at: SourceLocation, step: () => T): T | undefined {
  try {
    return step();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    diagnostics.error(error.at ?? at, error.message, error.suggestion);
    return undefined;
  }
}

/** "a, b or c" */
export function anyOf(choices: readonly string[]): string {
  return choices.length < 2 ? choices.join('') : `${choices.slice(0, -1).join(', ')} or ${choices.at(-1)}`;
}
