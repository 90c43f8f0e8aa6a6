import { DatabaseArchiveOperationHandler } from './database-handler.js';
import type { ArchiveStore } from '../../connectors/archive.js';
import {
  CASSANDRA_OPTIONS,
  type CassandraOptions,
  cassandraSettings,
  type CassandraSettings,
} from '../../connectors/cassandra/options.js';
import { type DatabaseHandlerOptions, handlerOptions } from './handler-options.js';

export interface CassandraArchiveOptions extends CassandraOptions, DatabaseHandlerOptions {}

/** Archives to Cassandra: a table for each type, a column for each property. */
export class CassandraArchiveOperationHandler extends DatabaseArchiveOperationHandler {
  readonly location: string;
  readonly #settings: CassandraSettings;

  constructor(options: CassandraArchiveOptions) {
    super(handlerOptions(options, CASSANDRA_OPTIONS));
    this.#settings = cassandraSettings(options);
    this.location = this.#settings.location;
  }

  /** @internal */
  protected override async open(): Promise<ArchiveStore> {
    const { CassandraArchive } = await import('../../connectors/cassandra/archive.js');
    return new CassandraArchive(this.#settings, this.logger);
  }
}
