import { isUtf8 } from 'node:buffer';
import type { Properties } from '../../query/syntax.js';
import type { CellFault } from '../mapping.js';
import { type Sql, sql } from '../sql/kysely.js';

/**
 * Finds text that a load has altered. The server sends ? for a byte that a column's character set does not have, and
 * half of a surrogate pair as it is, which the driver reads as U+FFFD. Either may also be the true text.
 */
export class TextCheck {
  readonly #marked = new Set<string>();
  readonly #replaced = new Set<string>();

  constructor(private readonly select: Sql) {}

  note(row: Properties): void {
    for (const name in row) {
      const value = row[name];
      if (typeof value !== 'string') continue;
      if (value.includes('?')) this.#marked.add(name);
      if (value.includes('\uFFFD')) this.#replaced.add(name);
    }
  }

  async verify(rowsOf: (select: Sql) => AsyncIterable<Properties>, fault: CellFault): Promise<void> {
    for (const name of new Set([...this.#marked, ...this.#replaced])) {
      const column = sql.id(name);
      const sent = sql`cast(convert(${column} using utf8mb4) as binary)`;
      // The character set is a constant, so for a column in UTF-8 the server reads no row to look for a ?.
      const isSuspect = this.#replaced.has(name)
        ? sql`true`
        : sql`charset(${column}) not in ('utf8mb4', 'utf8mb3', 'utf8')`;
      const suspects = sql`select q.*, ${sent} as _spaceunit_sent, cast(${column} as binary) as _spaceunit_stored
        from (${this.select}\n) as q where ${isSuspect} and (instr(${sent}, '?') or instr(${sent}, x'ed') or ${sent} is null and ${column} is not null)`;
      for await (const { _spaceunit_sent: bytes, _spaceunit_stored: stored, ...row } of rowsOf(suspects)) {
        if (bytes instanceof Buffer && isUtf8(bytes) && marksIn(bytes) <= marksIn(stored as Buffer)) continue;
        throw fault(
          row,
          name,
          'has bytes that are no text in its character set. Repair it, or load its bytes with a query that casts it to binary',
        );
      }
    }
  }
}

const marksIn = (bytes: Buffer): number => bytes.toString('latin1').split('?').length - 1;
