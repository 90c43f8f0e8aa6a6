import { DatabaseArchiveOperationHandler } from './database-handler.js';
import type { ArchiveStore } from '../../connectors/archive.js';
import { type MongoOptions, mongoSettings, type MongoSettings } from '../../connectors/mongo/options.js';
import { type DatabaseHandlerOptions, handlerOptions } from './handler-options.js';

export interface MongoArchiveOptions extends MongoOptions, DatabaseHandlerOptions {}

/** Archives to MongoDB: a collection for each type, a document for each id. */
export class MongoArchiveOperationHandler extends DatabaseArchiveOperationHandler {
  readonly location: string;
  readonly #settings: MongoSettings;

  constructor(options: MongoArchiveOptions) {
    super(handlerOptions(options, ['uri', 'config', 'db', 'writeConcern', 'requestTimeout']));
    this.#settings = mongoSettings(options);
    this.location = this.#settings.location;
  }

  /** @internal */
  protected override async open(): Promise<ArchiveStore> {
    const { MongoArchive } = await import('../../connectors/mongo/archive.js');
    return new MongoArchive(this.#settings, this.logger);
  }
}
