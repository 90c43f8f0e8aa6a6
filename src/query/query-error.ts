import { SpaceUnitError } from '../common/errors.js';

/** How much of a long line is shown on each side of the fault. */
const CONTEXT = 60;

/** A query is malformed, or its parameters do not fit it. */
export class QueryError extends SpaceUnitError {
  /** Where in the query's text the fault is, counted from 1. Undefined when it is not in one place. */
  readonly column: number | undefined;

  constructor(problem: string, at?: { readonly text: string; readonly offset: number }) {
    super(at ? `${problem}, at column ${at.offset + 1}:\n${pointAt(at.text, at.offset)}` : problem);
    this.column = at && at.offset + 1;
  }
}

function pointAt(text: string, offset: number): string {
  const before = (offset > CONTEXT ? '…' : '') + text.slice(Math.max(0, offset - CONTEXT), offset);
  const after = text.slice(offset, offset + CONTEXT) + (text.length > offset + CONTEXT ? '…' : '');
  return `  ${(before + after).replace(/\s/g, ' ')}\n  ${' '.repeat(before.length)}^`;
}
