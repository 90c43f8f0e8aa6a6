import { addAbortListener } from 'node:events';
import { BSON, MongoServerError } from 'mongodb';
import type { ColdTable, ColdTableSettings } from '../cold-table.js';
import { SetupError } from '../../common/faults.js';
import type { Load, Run, TableStore } from '../tables.js';
import type { Mapping } from '../mapping.js';
import { MongoColdTable } from './cold-table.js';
import { writeRun } from './changes.js';
import { KeyedCollections } from './collection.js';
import { MongoConnection } from './connection.js';
import { pipelineOf } from './pipeline.js';
import { entryMaker } from './entries.js';

export class MongoDatabase extends MongoConnection implements TableStore {
  readonly #collections = new KeyedCollections(this);

  async *read(mapping: Mapping, load: Load) {
    const { table } = mapping;
    const pipeline = pipelineOf(mapping, load);
    load.noteQuery(`${table}.aggregate(${BSON.EJSON.stringify(pipeline)})`);
    const entryOf = entryMaker(mapping, load);
    const { db } = await this.connect();
    const cursor = db.collection(table).aggregate(pipeline, { batchSize: load.fetchSize, raw: true });
    const listener = addAbortListener(load.signal, () => void cursor.close().catch(() => {}));
    try {
      // A misspelt name would give an empty space and no complaint.
      const known = await db
        .listCollections({ name: table }, { nameOnly: true, authorizedCollections: true })
        .toArray();
      if (known.length === 0) throw new SetupError(`${this.settings.location} has no collection "${table}"`);
      while (await cursor.hasNext()) yield cursor.readBufferedDocuments().map(entryOf);
    } catch (error) {
      if (!(error instanceof MongoServerError)) throw error;
      throw new SetupError(`${this.settings.location} refused: ${error.message}`, { cause: error });
    } finally {
      listener[Symbol.dispose]();
      await cursor.close();
    }
  }

  async write(runs: readonly Run[], signal: AbortSignal): Promise<void> {
    for (const run of runs) await writeRun(await this.#collections.get(run.mapping.table), run, signal);
  }

  coldTable(settings: ColdTableSettings): Promise<ColdTable> {
    return new MongoColdTable(this, settings).create();
  }
}
