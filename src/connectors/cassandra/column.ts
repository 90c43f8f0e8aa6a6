import { isDeepStrictEqual } from 'node:util';
import { quote } from '../shared/archive-layout.js';
import { ValueError } from '../shared/values.js';
import type { ColumnDefinition } from './definition.js';
import { type Converter, unset } from './values.js';

/** A column of the statement that writes to a table. */
export interface Column extends ColumnDefinition {
  /** Its place among the parameters. */
  readonly slot: number;
  readonly convert: Converter;
  /** Cassandra hides a cell that is stamped no later than a drop of its column, even once the column is back. */
  readonly hiddenUpTo: number;
}

export function put(parameters: unknown[], { name, slot }: Column, value: unknown): void {
  if (parameters[slot] !== unset && !isDeepStrictEqual(parameters[slot], value)) {
    throw new ValueError(`shares the column ${quote(name)} with another value`);
  }
  parameters[slot] = value;
}

export function fail(error: ValueError): never {
  throw error;
}
