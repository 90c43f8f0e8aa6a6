import { setImmediate as nextTurn } from 'node:timers/promises';
import type { EntryId } from '../../query/ids.js';
import type { Batch, Row } from '../archive.js';
import { toJson } from '../shared/json.js';
import { ValueError } from '../shared/values.js';
import { type Column, columnKey } from './layout.js';
import { type PartitionValue, partitionValueOf } from './partitioning.js';
import { checkPropertyName, type ColumnType, type Scalars, scalarsOf, textOf, typeOf, widen } from './values.js';

const MOST_COLUMNS = 2000;
/** The event loop gets a turn after so many rows. */
const ROWS_PER_TURN = 20_000;
/** A row group ends at the first of these, which bounds the memory that encoding takes. */
const ROW_GROUP = { rows: 65_536, cells: 1_000_000, bytes: 16 * 2 ** 20 };

export interface CheckedRow {
  readonly row: Row;
  readonly scalars: Scalars;
  readonly partition: PartitionValue;
  /** The length of its texts and bytes. */
  readonly size: number;
}

/** The values of some rows, column by column. Times are in milliseconds. */
export interface RowGroup {
  readonly ids: string[];
  readonly stamps: Float64Array;
  readonly columns: unknown[][];
}

/** The rows of a batch that can be stored, and the columns that they need. */
export class CheckedRows {
  readonly rows: CheckedRow[] = [];
  readonly #needed = new Map<string, { property: string; type: ColumnType }>();
  /** The keys of the type's columns, with those that these rows add. */
  readonly #keys: Set<string>;

  private constructor(known: readonly Column[]) {
    this.#keys = new Set(known.map(({ property, type }) => columnKey(property, type)));
  }

  /** Refuses the other rows. */
  static async of(batch: Batch, known: readonly Column[], partitionBy: string | undefined): Promise<CheckedRows> {
    const checked = new CheckedRows(known);
    let count = 0;
    for (const row of batch.rows) {
      try {
        checked.#add(row, partitionBy);
      } catch (error) {
        batch.refuse(row, error);
      }
      if (++count % ROWS_PER_TURN === 0) await nextTurn();
    }
    return checked;
  }

  get needed(): Omit<Column, 'name'>[] {
    return [...this.#needed.values()];
  }

  #add(row: Row, partitionBy: string | undefined): void {
    const scalars = scalarsOf(row.properties);
    const partition = partitionBy === undefined ? undefined : partitionValueOf(row.properties, partitionBy);
    let size = 0;
    let changes: Omit<Column, 'name'>[] | undefined;
    for (const property in scalars) {
      const value = scalars[property];
      if (value == null) continue;
      const type = typeOf(value);
      if (typeof value === 'string' || type === 'binary') size += (value as string | Uint8Array).length;
      const sofar = this.#needed.get(columnKey(property, type))?.type;
      if (sofar === type || (sofar && widen(sofar, type) === sofar)) continue;
      (changes ??= []).push({ property, type: widen(sofar ?? type, type) });
    }
    if (changes) this.#need(changes);
    this.rows.push({ row, scalars, partition, size });
  }

  /** All or none, so that a row which is refused leaves no trace in the columns. */
  #need(columns: readonly Omit<Column, 'name'>[]): void {
    const added = columns.filter(({ property, type }) => !this.#keys.has(columnKey(property, type)));
    for (const { property } of added) checkPropertyName(property);
    const extra = added[Math.max(0, MOST_COLUMNS - this.#keys.size)];
    if (extra)
      throw ValueError.under(extra.property, new ValueError(`would be beyond the type's ${MOST_COLUMNS} columns`));
    for (const column of columns) {
      const key = columnKey(column.property, column.type);
      this.#keys.add(key);
      this.#needed.set(key, column);
    }
  }
}

export function* rowGroupsOf(rows: readonly CheckedRow[], columns: readonly Column[]): Generator<RowGroup> {
  const most = Math.min(ROW_GROUP.rows, Math.ceil(ROW_GROUP.cells / columns.length));
  for (let from = 0, to = 0; from < rows.length; from = to) {
    const end = Math.min(rows.length, from + most);
    for (let bytes = 0; to < end && bytes < ROW_GROUP.bytes; to++) bytes += rows[to]!.size;
    yield rowGroupOf(rows.slice(from, to), columns);
  }
}

function rowGroupOf(rows: readonly CheckedRow[], columns: readonly Column[]): RowGroup {
  const filled = columns.map(({ property, type }) => {
    const values: unknown[] = rows.map(() => null);
    return [columnKey(property, type), { type, values }] as const;
  });
  const byKey = new Map(filled);
  const stamps = new Float64Array(rows.length);
  rows.forEach(({ row, scalars }, at) => {
    stamps[at] = row.stamp;
    for (const property in scalars) {
      const value = scalars[property];
      if (value == null) continue;
      const isBinary = value instanceof Uint8Array;
      const { type, values } = byKey.get(isBinary ? columnKey(property, 'binary') : property)!;
      // A view would take all of its buffer along to the thread.
      if (isBinary) values[at] = new Uint8Array(value);
      else values[at] = type === 'text' ? textOf(value) : type === 'timestamp' ? Number(value) : value;
    }
  });
  return { ids: rows.map(({ row }) => idText(row.id)), stamps, columns: filled.map(([, { values }]) => values) };
}

function idText(id: EntryId): string {
  return typeof id === 'string' ? JSON.stringify(id) : toJson(id);
}
