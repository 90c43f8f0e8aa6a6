import type { ColdTable, ColdTableSettings } from '../cold-table.js';
import { Mapping } from '../mapping.js';
import type { Load, Run, TableStore } from '../tables.js';
import { SqlColdTable } from './cold-table.js';
import type { SqlTable } from './dialect.js';
import { sql } from './kysely.js';
import { SessionPool } from './pool.js';
import { selectOf, sliceOf } from './select.js';
import { statementsOf } from './statements.js';

/** Loads and write-behind, which work in the same way for every dialect. */
export class SqlDatabase extends SessionPool implements TableStore {
  async *read(mapping: Mapping, load: Load) {
    const { dialect } = this;
    const whole = selectOf(mapping, load);
    load.noteQuery(dialect.compile(whole).sql);
    const { session, release } = await this.lease(load.signal);
    try {
      const columns = await session.describe(whole);
      const select = selectOf(mapping, load, sliceOf(mapping, load, columns, dialect));
      load.noteQuery(dialect.compile(select).sql);
      const entryOf = mapping.entryMaker(
        new Map(columns.flatMap(({ name, decode }) => (decode ? [[name, decode]] : []))),
      );
      for await (const rows of session.stream(select, load.fetchSize)) yield rows.map(entryOf);
    } finally {
      await release(false);
    }
  }

  write(runs: readonly Run[], signal: AbortSignal): Promise<void> {
    return this.transact(signal, async (session) => {
      // Asked anew for each batch, as a table may have been altered to let a parked change in.
      const tables = new Map<Mapping, SqlTable>();
      for (const run of runs) {
        const { mapping } = run;
        if (!tables.has(mapping)) tables.set(mapping, await session.tableOf(sql.table(mapping.table)));
        for (const statement of statementsOf(run, tables.get(mapping)!, this.dialect)) await session.run(statement);
      }
    });
  }

  coldTable(settings: ColdTableSettings): Promise<ColdTable> {
    return new SqlColdTable(this, settings).create();
  }

  explain(error: unknown): Error {
    return this.dialect.explain(error);
  }
}
