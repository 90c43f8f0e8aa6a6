import { EntryRejectedError, SetupError, UnavailableError } from '../../../common/faults.js';
import type { Row } from '../../archive.js';
import { quote } from '../../shared/archive-layout.js';
import { ValueError } from '../../shared/values.js';
import { sql } from '../kysely.js';
import type { SqlBatch } from './archive.js';
import { isConverted } from './dialect.js';
import type { Layout } from './layout.js';
import type { Link } from './link.js';
import { nameOf } from './names.js';
import { fingerprintOf, type KnownTable, readTable } from './tables.js';
import { type Version, VersionWriter } from './versions.js';

/** How often rows are tried again because others have changed the table, or have won a deadlock. */
const MOST_TRIES = 20;

/** Writes one batch to PostgreSQL or MySQL. */
export class BatchWriter {
  readonly #refused = new Set<Row>();
  #table!: KnownTable;

  constructor(
    private readonly link: Link,
    private readonly batch: SqlBatch,
  ) {}

  /** Resolves to what the next batch may assume of the table. */
  async write(known: KnownTable | undefined): Promise<KnownTable> {
    // Nothing is refused on the strength of what was read for an earlier batch.
    if (known && (await this.#writeAsKnown(known))) return known;
    await this.#read();
    await this.#search(this.batch.rows);
    return this.#table;
  }

  /** The usual case: the table is as it was, and takes every row. */
  async #writeAsKnown(table: KnownTable): Promise<boolean> {
    const { layout, hadRepeats } = (this.#table = table);
    const { rows, redelivery } = this.batch;
    try {
      const versions = table.isReady && versionsOf(layout, rows);
      return versions !== false && (await this.#commit(versions, !hadRepeats && !redelivery && layout.isIdUnique));
    } catch (error) {
      if (error instanceof ValueError || !this.link.isOutage(error)) return false;
      throw error;
    }
  }

  /** Halves the rows that the server refuses, until it has those at fault. */
  async #search(rows: readonly Row[], isRepeat = false): Promise<void> {
    try {
      await this.#store(rows);
    } catch (error) {
      const fault = this.link.faultOf(error);
      if (!(fault instanceof EntryRejectedError)) throw fault;
      const left = rows.filter((row) => !this.#refused.has(row));
      if (left.length > 1) {
        await this.#search(left.slice(0, left.length >> 1));
        await this.#search(left.slice(left.length >> 1));
      }
      // Another writer may have inserted its id after the search for it.
      else if (!isRepeat) await this.#search(left, true);
      else this.#refuse(left[0]!, new ValueError(fault.message));
    }
  }

  async #store(rows: readonly Row[]): Promise<void> {
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const { layout, versions } = this.#plan(rows);
      if (versions.length === 0) return;
      try {
        const fits = this.#table.isReady && layout === this.#table.layout;
        if (!fits) await this.link.transact(layout.site.path, () => this.#alter(rows, layout.site.path.join()));
        else if (await this.#commit(versions, false)) return;
      } catch (error) {
        if (!this.link.dialect.isDeadlock(error)) throw error;
      }
      await this.#read();
    }
    throw new UnavailableError(`Others keep changing or locking the table of ${quote(this.batch.typeName)}`);
  }

  /** The layout that the rows need, and their cells in it. It refuses those that no layout takes. */
  #plan(rows: readonly Row[]): { layout: Layout; versions: Version[] } {
    let { layout } = this.#table;
    const unlessRefused = <T>(work: (row: Row) => T): T[] =>
      rows.flatMap((row) => {
        try {
          return this.#refused.has(row) ? [] : [work(row)];
        } catch (error) {
          this.#refuse(row, error);
          return [];
        }
      });
    unlessRefused((row) => (layout = layout.with(row)));
    const versions = unlessRefused((row) => ({ row, cells: layout.cellsOf(row)! }));
    return { layout, versions };
  }

  /** False if the table is no longer as it was read. A plain insert is the fastest way, and needs no lock. */
  async #commit(versions: readonly Version[], isInsert: boolean): Promise<boolean> {
    const { link } = this;
    const table = this.#table;
    const { path } = table.layout.site;
    if (this.batch.signal?.aborted) throw new UnavailableError('The batch has been given up');
    return link.transact(isInsert ? undefined : path, async () => {
      if ((await fingerprintOf(link, path)) !== table.fingerprint) return false;
      const writer = new VersionWriter(link, table.layout);
      if (isInsert) await writer.insert(versions);
      else table.hadRepeats = await writer.merge(versions);
      return true;
    });
  }

  /** Another writer may have been first, so the table is read again. */
  async #alter(rows: readonly Row[], locked: string): Promise<void> {
    const { link } = this;
    await this.#read();
    const { layout, versions } = this.#plan(rows);
    const { change } = layout;
    if (versions.length === 0 || change.columns.length === 0 || change.path.join() !== locked) return;
    const widened = change.columns.filter(isConverted);
    if (!change.isNew && !widened.some(({ stored }) => stored!.isRequired)) await this.#rehearse(layout, versions);
    try {
      // It has no time limit, as a rewrite that was cut short would start afresh with each attempt.
      await link.dialect.change(link.session, change);
    } catch (error) {
      const fault = link.faultOf(error);
      // One odd value must not hold up the others because a view, say, depends on its column.
      const isOfValues = fault instanceof EntryRejectedError || (fault instanceof SetupError && widened.length > 0);
      if (!isOfValues) throw error;
      const [first] = (widened.length > 0 ? widened : change.columns.toReversed()).map(nameOf);
      throw new EntryRejectedError(
        `property ${JSON.stringify(first)} needs a change of the table, and ${fault.message}`,
      );
    }
    // The server may refuse a row for its new columns too, as when they make it too wide.
    if (link.dialect.undoesChanges) {
      const changed = (await readTable(link, this.batch)).layout;
      const placed = versionsOf(
        changed,
        versions.map(({ row }) => row),
      );
      if (placed) await this.#rehearse(changed, placed);
    }
  }

  /** A row that breaks a constraint must leave the table as it was, and MySQL cannot take back an ALTER. */
  async #rehearse(layout: Layout, versions: readonly Version[]): Promise<void> {
    const { link } = this;
    await link.run(sql`savepoint rehearsal`);
    await new VersionWriter(link, layout).merge(versions);
    if (link.dialect.checkDeferred) await link.run(link.dialect.checkDeferred);
    await link.run(sql`rollback to savepoint rehearsal`);
  }

  async #read(): Promise<void> {
    try {
      this.#table = await readTable(this.link, this.batch);
    } catch (error) {
      // No entry is to blame.
      const fault = this.link.faultOf(error);
      throw fault instanceof EntryRejectedError ? new SetupError(fault.message) : fault;
    }
  }

  #refuse(row: Row, error: unknown): void {
    this.batch.refuse(row, error);
    this.#refused.add(row);
  }
}

/** False if a row needs another layout. */
function versionsOf(layout: Layout, rows: readonly Row[]): Version[] | false {
  const versions: Version[] = [];
  for (const row of rows) {
    const cells = layout.cellsOf(row);
    if (!cells) return false;
    versions.push({ row, cells });
  }
  return versions;
}
