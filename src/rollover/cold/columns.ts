import { Kind, kindOf } from '../../query/values.js';
import type { StoredEntry } from '../../space/stores/store.js';
import type { Cell } from '../../connectors/cold-table.js';

/** What all values of a property are. The database is never asked about one that is `mixed`. */
export type Content = 'integer' | 'number' | 'bigint' | 'date' | 'boolean' | 'text' | 'mixed';

export interface Column {
  readonly name: string;
  readonly content: Content;
  /** False until the table has it, so no row has a value for it yet. */
  readonly exists: boolean;
}

const PLAIN_NAME = /^(?!(?:xmin|xmax|cmin|cmax|ctid|tableoid)$)[a-z]\w{0,62}$/i;
/** Well inside what each database allows one row. */
const MOST_COLUMNS = 100;
/** MySQL sorts by the first 1024 bytes. */
const LONGEST_TEXT = 255;
/** Sums of more would overflow, which PostgreSQL answers with an error. */
const LARGEST_NUMBER = 1e290;

export function contentOf(value: unknown): Content {
  if (typeof value === 'string') {
    return value.length <= LONGEST_TEXT && value.isWellFormed() && !value.includes('\0') ? 'text' : 'mixed';
  }
  if (typeof value === 'number') {
    if (Object.is(value, -0) || Math.abs(value) > LARGEST_NUMBER) return 'mixed';
    return Number.isSafeInteger(value) ? 'integer' : 'number';
  }
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? 'bigint' : 'mixed';
  return typeof value === 'boolean' ? 'boolean' : value instanceof Date ? 'date' : 'mixed';
}

export function kindIn(content: Content): Kind {
  return content === 'text' ? Kind.text : content === 'boolean' ? Kind.boolean : Kind.numeric;
}

export function cellOf(value: unknown): Cell {
  return kindOf(value) === Kind.absent ? null : typeof value === 'string' ? value : Number(value);
}

export function valueIn(cell: Cell, content: Content): unknown {
  if (cell === null || content === 'text') return cell;
  const number = Number(cell);
  if (content === 'boolean') return number === 1;
  return content === 'date' ? new Date(number) : content === 'bigint' ? BigInt(number) : number;
}

/** The columns that describe these entries too: the same array, if it does. */
export function widened(columns: readonly Column[], entries: readonly StoredEntry[]): readonly Column[] {
  const byName = new Map(columns.map((column) => [column.name, column]));
  let isChanged = false;
  for (const { properties } of entries) {
    for (const name in properties) {
      if (kindOf(properties[name]) === Kind.absent) continue;
      const known = byName.get(name);
      const found = contentOf(properties[name]);
      const content = known ? common(known.content, found) : hasRoomFor(name, byName) ? found : 'mixed';
      if (content === known?.content) continue;
      byName.set(name, { name, content, exists: known?.exists ?? false });
      isChanged = true;
    }
  }
  return isChanged ? [...byName.values()] : columns;
}

function common(a: Content, b: Content): Content {
  if (a === b) return a;
  return [a, b].every((content) => content === 'integer' || content === 'number') ? 'number' : 'mixed';
}

function hasRoomFor(name: string, columns: ReadonlyMap<string, Column>): boolean {
  if (columns.size >= MOST_COLUMNS || !PLAIN_NAME.test(name)) return false;
  return ![...columns.keys()].some((other) => other.toLowerCase() === name.toLowerCase());
}
