import { withSetters } from '../../common/configurer.js';
import { type OptionsOf, readOptions } from '../../common/declaration.js';
import type { ArchiveStore } from '../../connectors/archive.js';
import { CASSANDRA_OPTIONS, cassandraSettings, type CassandraSettings } from '../../connectors/cassandra/options.js';
import {
  DatabaseArchiveOperationHandler,
  HandlerConfigurer,
  HANDLER_OPTIONS,
  RETENTION_OPTIONS,
} from './database-handler.js';

export const CASSANDRA_ARCHIVE_OPTIONS = { ...HANDLER_OPTIONS, ...RETENTION_OPTIONS, ...CASSANDRA_OPTIONS };

export interface CassandraArchiveOptions extends OptionsOf<
  typeof CASSANDRA_ARCHIVE_OPTIONS & typeof HANDLER_OPTIONS & typeof RETENTION_OPTIONS & typeof CASSANDRA_OPTIONS
> {}

/** Archives to Cassandra: a table for each type, a column for each property. */
export class CassandraArchiveOperationHandler extends DatabaseArchiveOperationHandler {
  readonly location: string;
  readonly #settings: CassandraSettings;

  constructor(options: CassandraArchiveOptions) {
    super(readOptions(CASSANDRA_ARCHIVE_OPTIONS, options));
    this.#settings = { ...cassandraSettings(options), ttl: options.ttl };
    this.location = this.#settings.location;
  }

  /** @internal */
  protected override async open(): Promise<ArchiveStore> {
    const { CassandraArchive } = await import('../../connectors/cassandra/archive.js');
    return new CassandraArchive(this.#settings, this.logger);
  }
}

export class CassandraArchiveOperationHandlerConfigurer extends withSetters(
  CASSANDRA_ARCHIVE_OPTIONS,
  HandlerConfigurer<CassandraArchiveOptions, CassandraArchiveOperationHandler>,
) {
  constructor() {
    super(CassandraArchiveOperationHandler);
  }
}
