import { type MongoOptions, type MongoSettings, mongoSettings } from '../../connectors/mongo/options.js';
import type { TableStore } from '../../connectors/tables.js';
import { DatabaseDataSource } from './database-data-source.js';
import { type DatabaseDataSourceOptions, mappingsOf } from './mapping-options.js';

export interface MongoDataSourceOptions extends DatabaseDataSourceOptions, MongoOptions {}

/** Loads from, and writes behind to, the collections of MongoDB. */
export class MongoDataSource extends DatabaseDataSource {
  readonly location: string;
  readonly #settings: MongoSettings;

  constructor(options: MongoDataSourceOptions) {
    super(mappingsOf(options, ['uri', 'config', 'db', 'writeConcern', 'requestTimeout']));
    this.#settings = mongoSettings(options);
    this.location = this.#settings.location;
  }

  /** @internal */
  protected override async open(): Promise<TableStore> {
    const { MongoDatabase } = await import('../../connectors/mongo/database.js');
    return new MongoDatabase(this.#settings);
  }
}
