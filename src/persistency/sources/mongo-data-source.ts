import { type OptionsOf, readOptions } from '../../common/declaration.js';
import { MONGO_OPTIONS, type MongoSettings, mongoSettings } from '../../connectors/mongo/options.js';
import type { TableStore } from '../../connectors/tables.js';
import { DatabaseDataSource } from './database-data-source.js';
import { DATA_SOURCE_OPTIONS, mappingsOf } from './mapping-options.js';

export const MONGO_DATA_SOURCE_OPTIONS = { ...DATA_SOURCE_OPTIONS, ...MONGO_OPTIONS };

export interface MongoDataSourceOptions extends OptionsOf<
  typeof MONGO_DATA_SOURCE_OPTIONS & typeof DATA_SOURCE_OPTIONS & typeof MONGO_OPTIONS
> {}

/** Loads from, and writes behind to, the collections of MongoDB. */
export class MongoDataSource extends DatabaseDataSource {
  readonly location: string;
  readonly #settings: MongoSettings;

  constructor(options: MongoDataSourceOptions) {
    super(mappingsOf(readOptions(MONGO_DATA_SOURCE_OPTIONS, options).mappings));
    this.#settings = mongoSettings(options);
    this.location = this.#settings.location;
  }

  /** @internal */
  protected override async open(): Promise<TableStore> {
    const { MongoDatabase } = await import('../../connectors/mongo/database.js');
    return new MongoDatabase(this.#settings);
  }
}
