import { EntryRejectedError } from '../../../common/faults.js';
import { groupBy } from '../../../common/collections.js';
import { keyOfId } from '../../../query/ids.js';
import type { Row } from '../../archive.js';
import { STAMP } from '../../shared/archive-layout.js';
import type { ServerColumn } from '../dialect.js';
import { SKIPPED } from '../dialect.js';
import { byValue, Key, RESPELT } from '../keys.js';
import { DEFAULT, RowWriter } from '../row-writer.js';
import { isConverted } from './dialect.js';
import type { Cells, Layout } from './layout.js';
import type { Link } from './link.js';

export interface Version {
  readonly row: Row;
  readonly cells: Cells;
}

interface Placed {
  readonly column: ServerColumn;
  readonly at: number;
}

/** Writes versions of entries inside a transaction. It leaves out the columns that the table has yet to get or widen. */
export class VersionWriter {
  readonly #columns: readonly Placed[];
  readonly #key: Key;
  readonly #rows: RowWriter;

  constructor(
    private readonly link: Link,
    private readonly layout: Layout,
  ) {
    const { site, columns, key } = layout;
    this.#columns = columns.flatMap((column, at) =>
      column.stored && !column.stored.isGenerated && !isConverted(column) ? [{ column: column.stored, at }] : [],
    );
    this.#key = new Key(key.map((at) => byValue(columns[at]!.stored!)));
    this.#rows = new RowWriter(site.path, site.table!, this.#key, link.dialect.sql, link.run);
  }

  /** Fails on the key if an id is there already, or comes twice. */
  async insert(versions: readonly Version[]): Promise<void> {
    const { link } = this;
    const { path, table } = this.layout.site;
    for (const group of this.#byDefaults(versions)) {
      const given = this.#columns.filter(({ column, at }) => !column.hasDefault || group[0]!.cells[at] !== undefined);
      if (table!.takesBulk) {
        const names = given.map(({ column }) => column.name);
        const isWhole = given.length === this.layout.columns.length;
        const rows = group.map(({ cells }) => (isWhole ? cells : given.map(({ at }) => cells[at])));
        await link.ask((session) => link.dialect.bulkInsert(session, path, names, rows));
      } else {
        const cellsOf = (cells: Cells) => new Map(given.map(({ column, at }) => [column.name, cells[at] ?? null]));
        expectNone(
          await this.#rows.insert(group.map(({ cells }) => ({ id: this.#idOf(cells), cells: cellsOf(cells) }))),
        );
      }
    }
    if (!this.layout.key.some((at) => this.layout.columns[at]!.isUsers)) return;
    const doubtful = versions
      .map(({ cells }) => ({ id: this.#idOf(cells) }))
      .filter(({ id }) => this.#key.mayAlter(id));
    if ((await this.#rows.missing(doubtful)).length > 0) throw new EntryRejectedError(RESPELT);
  }

  /**
   * Leaves the newest version of each id, and says whether any id was there or came twice. No other merge may run on the
   * table meanwhile. An upsert would not do: it needs a key on the id alone, and takes any row that a collation or, in
   * MySQL, another key holds equal.
   */
  async merge(versions: readonly Version[]): Promise<boolean> {
    const newest = new Map<unknown, Version>();
    for (const version of versions) {
      const id = keyOfId(version.row.id);
      if ((newest.get(id)?.row.stamp ?? -1) < version.row.stamp) newest.set(id, version);
    }
    const targets = Array.from(newest.values(), (version) => ({ ...version, id: this.#idOf(version.cells) }));
    const hasStamp = this.#columns.some(({ at }) => at === this.layout.stampAt);
    const found = await this.#rows.find(targets, hasStamp ? [STAMP] : []);
    const newer = targets.filter((one) => found.has(one) && Number(found.get(one)![STAMP] ?? -1) < one.row.stamp);
    expectNone(await this.#rows.update(newer.map(({ id, cells }) => ({ id, cells: this.#replacing(cells) }))));
    await this.insert(targets.filter((target) => !found.has(target)));
    return found.size > 0 || newest.size < versions.length;
  }

  /** Nothing is left of the older version, but what the database has made up to identify its row. */
  #replacing(cells: Cells): Map<string, unknown> {
    const { key, site } = this.layout;
    const replaced = new Map<string, unknown>();
    for (const { column, at } of this.#columns) {
      const { name, hasDefault, isNumbered } = column;
      if (key.includes(at)) continue;
      if (cells[at] !== undefined || !hasDefault) replaced.set(name, cells[at] ?? null);
      else if (!isNumbered && !site.table!.keys.some((names) => names.includes(name))) replaced.set(name, DEFAULT);
    }
    return replaced;
  }

  /** The versions in a group leave the same columns to their defaults. */
  #byDefaults(versions: readonly Version[]): Iterable<readonly Version[]> {
    const defaulted = this.#columns.filter(({ column }) => column.hasDefault);
    if (defaulted.length === 0) return versions.length > 0 ? [versions] : [];
    return groupBy(versions, ({ cells }) =>
      defaulted.map(({ at }) => Number(cells[at] === undefined)).join(''),
    ).values();
  }

  #idOf(cells: Cells): unknown[] {
    return this.layout.key.map((at) => cells[at]);
  }
}

function expectNone(skipped: readonly unknown[]): void {
  if (skipped.length > 0) throw new EntryRejectedError(SKIPPED);
}
