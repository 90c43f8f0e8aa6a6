import { type MongoArchiveOptions, type MongoSettings, mongoSettings } from '../../archive/mongo/mongo-options.js';
import { DatabaseDataSource, type DatabaseDataSourceOptions } from '../database/database-data-source.js';
import type { Database } from '../database/database.js';

export interface MongoDataSourceOptions
  extends DatabaseDataSourceOptions, Omit<MongoArchiveOptions, 'gigaSpace' | 'logger'> {}

/** Loads from, and writes behind to, the collections of MongoDB. */
export class MongoDataSource extends DatabaseDataSource {
  readonly location: string;
  readonly #settings: MongoSettings;

  constructor(options: MongoDataSourceOptions) {
    super(options, ['uri', 'config', 'db', 'writeConcern', 'requestTimeout']);
    this.#settings = mongoSettings(options);
    this.location = this.#settings.location;
  }

  /** @internal */
  protected override async openDatabase(): Promise<Database> {
    const { MongoDatabase } = await import('./mongo-database.js');
    return new MongoDatabase(this.#settings);
  }
}
