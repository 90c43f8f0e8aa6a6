import { DatabaseArchiveOperationHandler } from '../database/database-handler.js';
import { mongoSettings, type MongoArchiveOptions, type MongoSettings } from './mongo-options.js';

/** Archives to MongoDB: a collection for each type, a document for each id. */
export class MongoArchiveOperationHandler extends DatabaseArchiveOperationHandler {
  readonly location: string;
  readonly #settings: MongoSettings;

  constructor(options: MongoArchiveOptions) {
    super(options);
    this.#settings = mongoSettings(options);
    this.location = this.#settings.location;
  }
}
