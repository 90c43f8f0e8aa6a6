import { SpaceUnitError } from '../common/errors.js';

/** A date cannot be moved, or a query cannot be answered in full. Nothing is lost. */
export class RolloverError extends SpaceUnitError {}

/** A query came between `block()` and `allow()`. */
export class QueriesBlockedError extends RolloverError {}
