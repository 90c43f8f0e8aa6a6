import type { Logger } from '../../common/logger.js';
import { DatabaseArchiveOperationHandler } from '../database/database-handler.js';
import type { ArchiveStore } from '../database/store.js';
import { mongoSettings, type MongoArchiveOptions, type MongoSettings } from './mongo-options.js';

/** Archives to MongoDB: a collection for each type, a document for each id. */
export class MongoArchiveOperationHandler extends DatabaseArchiveOperationHandler {
  /** @internal */
  readonly location: string;
  readonly #settings: MongoSettings;

  constructor(options: MongoArchiveOptions) {
    super(options, ['uri', 'config', 'db', 'writeConcern', 'requestTimeout']);
    this.#settings = mongoSettings(options);
    this.location = this.#settings.location;
  }

  /** @internal */
  protected override async createStore(logger: Logger): Promise<ArchiveStore> {
    const { MongoStore } = await import('./mongo-store.js');
    return new MongoStore(this.#settings, logger);
  }
}
