import { withSetters } from '../../common/configurer.js';
import { type OptionsOf, readOptions } from '../../common/declaration.js';
import type { ArchiveStore } from '../../connectors/archive.js';
import { MONGO_OPTIONS, mongoSettings, type MongoSettings } from '../../connectors/mongo/options.js';
import {
  DatabaseArchiveOperationHandler,
  HandlerConfigurer,
  HANDLER_OPTIONS,
  RETENTION_OPTIONS,
} from './database-handler.js';

export const MONGO_ARCHIVE_OPTIONS = { ...HANDLER_OPTIONS, ...MONGO_OPTIONS, ...RETENTION_OPTIONS };

export interface MongoArchiveOptions extends OptionsOf<
  typeof MONGO_ARCHIVE_OPTIONS & typeof HANDLER_OPTIONS & typeof MONGO_OPTIONS & typeof RETENTION_OPTIONS
> {}

/** Archives to MongoDB: a collection for each type, a document for each id. */
export class MongoArchiveOperationHandler extends DatabaseArchiveOperationHandler {
  readonly location: string;
  readonly #settings: MongoSettings;
  readonly #ttl: number | undefined;

  constructor(options: MongoArchiveOptions) {
    super(readOptions(MONGO_ARCHIVE_OPTIONS, options));
    this.#settings = mongoSettings(options);
    this.#ttl = options.ttl ?? undefined;
    this.location = this.#settings.location;
  }

  /** @internal */
  protected override async open(): Promise<ArchiveStore> {
    const { MongoArchive } = await import('../../connectors/mongo/archive.js');
    return new MongoArchive(this.#settings, this.logger, this.#ttl);
  }
}

export class MongoArchiveOperationHandlerConfigurer extends withSetters(
  MONGO_ARCHIVE_OPTIONS,
  HandlerConfigurer<MongoArchiveOptions, MongoArchiveOperationHandler>,
) {
  constructor() {
    super(MongoArchiveOperationHandler);
  }
}
