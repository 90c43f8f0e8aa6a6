import type { SourceLocation } from '../../common/diagnostic.js';
import { SpaceUnitError } from '../../common/errors.js';

export class ClassLookupError extends SpaceUnitError {
  constructor(
    message: string,
    readonly suggestion?: string,
    /** Where the fault is, if that is in a module. */
    readonly location?: SourceLocation,
  ) {
    super(message);
  }
}
