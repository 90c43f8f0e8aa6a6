import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startCassandraArchive } from './archives/cassandra.js';
import { startMongoArchive } from './archives/mongo.js';
import { startParquetArchive } from './archives/parquet.js';
import { startPostgresArchive } from './archives/postgres.js';
import { STREAMS } from './entries.js';
import { startUnit } from './unit/start.js';

/** Nothing takes this long, however busy the machine, unless it hangs. */
const PATIENCE = 280_000;

/** The processes of a chaos run. */
export class Rig {
  /** In seconds. */
  readonly txTimeout = 4;
  readonly streams = STREAMS;
  /** What the writers go by. They send nothing while it is `paused`, and `sending` counts their calls. */
  readonly load = { allowance: 0, ended: false, paused: false, sending: 0 };
  /** By name. Each has the methods of a `Server`, and an archive also has `rowsOf(type)`. */
  readonly processes = {};
  /** The names of the processes that a fault is at work on. */
  readonly afflicted = new Set();

  static async start() {
    const rig = new this();
    const { processes } = rig;
    try {
      processes.MongoDB = await startMongoArchive();
      processes.Cassandra = await startCassandraArchive();
      processes.S3 = await startParquetArchive();
      processes.PostgreSQL = await startPostgresArchive();
      const addresses = Object.assign({}, ...Object.values(processes).map(({ properties }) => properties));
      await rig.launch({ ...addresses, 'tx.timeout': String(rig.txTimeout) });
      return rig;
    } catch (error) {
      await rig.stop();
      throw error;
    }
  }

  async launch(properties) {
    this.processes.unit = await startUnit(properties);
  }

  /** The processes that must not die by themselves, each with the name of the faults' target. A unit comes last. */
  get watched() {
    return Object.entries(this.processes);
  }

  call(name, argument) {
    return this.processes.unit.call(name, argument);
  }

  /** Resolves to the first truthy result of `ask`. Fails if that takes too long, or if a process dies by itself. */
  async until(what, ask) {
    const deadline = Date.now() + PATIENCE;
    for (;;) {
      const result = await ask();
      if (result) return result;
      for (const [name, server] of this.watched) {
        if (server.pid === undefined && !this.afflicted.has(name))
          throw this.#failure(`${name} crashed`, [name, server]);
      }
      if (Date.now() > deadline) throw this.#failure(`Waited in vain until ${what}`, this.watched.at(-1));
      await sleep(10);
    }
  }

  async stop() {
    await Promise.all(this.watched.map(([, server]) => server.stop()));
  }

  #failure(message, [name, { folder }]) {
    const log = readFileSync(join(folder, 'server.log'), 'utf8');
    return new Error(`${message}. The log of ${name} ends:\n${log.slice(-4000)}`);
  }
}
