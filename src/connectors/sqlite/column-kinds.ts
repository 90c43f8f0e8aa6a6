// SQLite stores a boolean as a number, and a Date or an object as text. So the archive records which kinds of values each
// column of its own has held, and a load turns them back wherever that leaves no doubt.
import { parseJson } from '../../common/exact-json.js';
import { TypedValue } from '../../query/typed-values.js';
import { OWN_TABLE } from '../shared/archive-layout.js';
import type { Decoder } from '../shared/column-types.js';
import { foldAscii } from '../sql/archive/names.js';
import { sql } from '../sql/kysely.js';
import type { SqlSession } from '../sql/dialect.js';
import type { SqlValue } from './values.js';

/** The bits of a record. */
const [NUMBER, BOOLEAN, TEXT, DATE, JSON_TEXT] = [1, 2, 4, 8, 16];

export const FACTS = sql.id(OWN_TABLE);
export const CREATE_FACTS = sql`create table if not exists ${FACTS} (name TEXT PRIMARY KEY, value) without rowid`;

export function kindBitOf(value: unknown, stored: SqlValue): number {
  if (typeof stored === 'number' || typeof stored === 'bigint') return typeof value === 'boolean' ? BOOLEAN : NUMBER;
  if (typeof stored !== 'string') return 0;
  if (typeof value !== 'object' || value instanceof TypedValue) return TEXT;
  return value instanceof Date ? DATE : JSON_TEXT;
}

/** The records of one table. A column without one is the user's, or may hold anything from before they were kept. */
export class ColumnKinds {
  constructor(
    private readonly session: SqlSession,
    private readonly table: string,
  ) {}

  async start(column: string): Promise<void> {
    await this.session.run(CREATE_FACTS);
    await this.session.run(sql`insert or replace into ${FACTS} values (${this.#nameOf(column)}, 0)`);
  }

  async add(column: string, kinds: number): Promise<void> {
    await this.#update(column, sql`value = value | ${kinds}`);
  }

  async rename(column: string, to: string): Promise<void> {
    await this.#update(column, sql`name = ${this.#nameOf(to)}`);
  }

  async decoders(columns: readonly string[]): Promise<(Decoder | undefined)[]> {
    const isKept = (await this.session.run(sql`pragma table_list(${FACTS})`)).length > 0;
    const facts = isKept ? await this.session.run(sql`select name, value from ${FACTS}`) : [];
    const kinds = new Map(facts.map(({ name, value }) => [name, Number(value)]));
    return columns.map((column) => decoderFor(kinds.get(this.#nameOf(column)) ?? 0));
  }

  async #update(column: string, setting: unknown): Promise<void> {
    await this.session.run(CREATE_FACTS);
    await this.session.run(sql`update or replace ${FACTS} set ${setting} where name = ${this.#nameOf(column)}`);
  }

  #nameOf(column: string): string {
    return `kinds of ${JSON.stringify([this.table, column].map(foldAscii))}`;
  }
}

/** What somebody else has put into the column stays as it is, unless it has the very form. */
function decoderFor(kinds: number): Decoder | undefined {
  const hasBooleans = (kinds & (NUMBER | BOOLEAN)) === BOOLEAN;
  const texts = kinds & (TEXT | DATE | JSON_TEXT);
  const parse = texts === DATE ? dateIn : texts === JSON_TEXT ? jsonIn : undefined;
  if (!hasBooleans && !parse) return undefined;
  return (value) => {
    if (typeof value === 'string') return parse ? parse(value) : value;
    return hasBooleans && (value === 0 || value === 1) ? value === 1 : value;
  };
}

function dateIn(text: string): unknown {
  const date = new Date(text);
  return date.toJSON() === text ? date : text;
}

function jsonIn(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}
