import type { Logger } from '../../common/logger.js';
import { DatabaseArchiveOperationHandler } from '../database/database-handler.js';
import type { ArchiveStore } from '../database/store.js';
import {
  CASSANDRA_OPTIONS,
  cassandraSettings,
  type CassandraArchiveOptions,
  type CassandraSettings,
} from './cassandra-options.js';

/** Archives to Cassandra: a table for each type, a column for each property. */
export class CassandraArchiveOperationHandler extends DatabaseArchiveOperationHandler {
  /** @internal */
  readonly location: string;
  readonly #settings: CassandraSettings;

  constructor(options: CassandraArchiveOptions) {
    super(options, CASSANDRA_OPTIONS);
    this.#settings = cassandraSettings(options);
    this.location = this.#settings.location;
  }

  /** @internal */
  protected override async createStore(logger: Logger): Promise<ArchiveStore> {
    const { CassandraStore } = await import('./cassandra-store.js');
    return new CassandraStore(this.#settings, logger);
  }
}
