import { inspect } from 'node:util';
import { SpaceUnitError } from '../../common/errors.js';
import { EntryRejectedError } from '../../common/faults.js';
import { usualIdPropertyOf } from '../../query/ids.js';
import type { Properties } from '../../query/syntax.js';
import type { ColdTable, ColdTableSettings } from '../cold-table.js';
import type { CellFault, Mapping } from '../mapping.js';
import type { Load, Run, TableStore } from '../tables.js';
import { archiveDecoders, archiveFilter, archiveMapping } from './archived.js';
import { SqlColdTable } from './cold-table.js';
import type { SqlTable } from './dialect.js';
import type { Sql } from './kysely.js';
import { SessionPool } from './pool.js';
import { RunWriter } from './run-writer.js';
import { selectOf, sliceOf } from './select.js';

/** Loads and write-behind, which work in the same way for every dialect. */
export class SqlDatabase extends SessionPool implements TableStore {
  async *read(stated: Mapping, load: Load) {
    const { dialect } = this;
    const whole = selectOf(stated, load);
    load.noteQuery(dialect.compile(whole).sql);
    const { session, release } = await this.lease(load.signal);
    try {
      const columns = await session.describe(whole);
      const names = columns.map(({ name }) => name);
      const mapping = archiveMapping(stated, names);
      const select = selectOf(mapping, load, sliceOf(mapping, load, columns, dialect));
      load.noteQuery(dialect.compile(select).sql);
      const fault: CellFault = (row, column, reason) =>
        new SpaceUnitError(`In the row with ${describe(row, mapping, load)}, the column "${column}" ${reason}`);
      const decoders = new Map(columns.flatMap(({ name, decode }) => (decode ? [[name, decode]] : [])));
      const filter = archiveFilter(mapping, load, names);
      if (filter && !mapping.query) {
        for (const [name, decode] of archiveDecoders(await session.tableOf(mapping.path))) decoders.set(name, decode);
      }
      const entryOf = mapping.entryMaker(decoders, fault, filter);
      for await (const rows of session.stream(select, load.fetchSize, fault)) {
        yield rows.map(entryOf);
      }
    } finally {
      await release(false);
    }
  }

  async write(runs: readonly Run[], signal: AbortSignal): Promise<void> {
    try {
      await this.#write(runs, signal);
    } catch (error) {
      // Its row may have appeared after the search for it, as when the commit of an attempt that timed out came late.
      if (!(error instanceof EntryRejectedError) || runs.length > 1 || runs[0]!.changes.length > 1) throw error;
      await this.#write(runs, signal);
    }
  }

  coldTable(settings: ColdTableSettings): Promise<ColdTable> {
    return new SqlColdTable(this, settings).create();
  }

  explain(error: unknown): Error {
    return this.dialect.explain(error);
  }

  #write(runs: readonly Run[], signal: AbortSignal): Promise<void> {
    return this.transact(signal, async (session) => {
      const execute = (statement: Sql) =>
        session.run(statement).catch((error: unknown) => {
          throw error instanceof SpaceUnitError ? error : this.dialect.explain(error, true);
        });
      // Asked anew for each batch, as a table may have been altered to let a parked change in.
      const tables = new Map<Mapping, SqlTable>();
      for (const run of runs) {
        const { mapping } = run;
        if (!tables.has(mapping)) tables.set(mapping, await session.tableOf(mapping.path));
        await new RunWriter(run, tables.get(mapping)!, this.dialect, execute).write();
      }
    });
  }
}

/** A row by its id, or else by its first column. */
function describe(row: Properties, mapping: Mapping, { idProperty }: Load): string {
  const properties = Object.fromEntries(Object.entries(row).map(([name, value]) => [mapping.propertyOf(name), value]));
  const id = (idProperty ?? usualIdPropertyOf(properties))?.split(', ').map((name) => mapping.columnOf(name));
  return (id ?? Object.keys(row).slice(0, 1))
    .map((name) => `${name} = ${inspect(row[name], { maxStringLength: 100 })}`)
    .join(' and ');
}
