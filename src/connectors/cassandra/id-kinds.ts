// A key column has one type for good. An entry whose declared id is of another kind goes to a table for that kind.
import type { Batch, Row } from '../archive.js';
import { ValueError } from '../shared/values.js';

export type KeyType = 'varint' | 'decimal' | 'text';

/** The key of a table that a handler made has no place for this id. */
export class OtherIdKindError extends ValueError {}

export function keyTypesOf({ id }: Row): KeyType[] {
  return [id].flat().map((part) => {
    if (typeof part === 'string') return 'text';
    return typeof part === 'bigint' || Number.isInteger(part) ? 'varint' : 'decimal';
  });
}

/** A batch for each kind of id. Its type is named with a NUL, which no real type has. */
export function batchesByIdKind(batch: Batch, rows: readonly Row[]): Batch[] {
  const batches = new Map<string, Batch & { rows: Row[] }>();
  for (const row of rows) {
    const typeName = [batch.typeName, ...keyTypesOf(row)].join('\0');
    if (!batches.get(typeName)?.rows.push(row)) batches.set(typeName, { ...batch, typeName, rows: [row] });
  }
  return [...batches.values()];
}
