import { getOrAdd } from '../../common/collections.js';
import type { Class } from '../../common/decorators.js';
import { option, type OptionsOf, readOptions } from '../../common/declaration.js';
import { defaultLogger, type Logger } from '../../common/logger.js';
import { DatabaseClient } from '../../connectors/database.js';
import { MONGO_OPTIONS, type MongoOptions, type MongoSettings, mongoSettings } from '../../connectors/mongo/options.js';
import type { TypeCollections } from '../../connectors/mongo/type-collections.js';
import type { EntryStream, InitialLoadContext, SpaceDataSource } from '../data-source.js';
import type { DataChange, SpaceSynchronizationEndpoint, SynchronizationContext } from '../sync-endpoint.js';
import { MongoDataSource } from './mongo-data-source.js';

export const MONGO_CONNECTOR_OPTIONS = {
  config: MONGO_OPTIONS.config.required(),
  db: MONGO_OPTIONS.db.required(),
  logger: option.logger(),
};

/** What GigaSpaces' MongoDB beans stand for: a source and an endpoint that need no mapping, with a collection for each type. */
export class MongoTypeStore
  extends DatabaseClient<TypeCollections>
  implements SpaceDataSource, SpaceSynchronizationEndpoint
{
  readonly location: string;
  readonly #options: MongoOptions;
  readonly #settings: MongoSettings;
  readonly #logger: Logger;
  readonly #sources = new Map<Class | string, MongoDataSource>();

  constructor(options: OptionsOf<typeof MONGO_CONNECTOR_OPTIONS>) {
    super();
    const { logger = defaultLogger(), ...connection } = readOptions(MONGO_CONNECTOR_OPTIONS, options);
    this.#logger = logger;
    this.#options = connection;
    this.#settings = mongoSettings(connection);
    this.location = this.#settings.location;
  }

  /** Loads the collections that an endpoint has written, and those that are named after a type of the space. */
  async initialLoad(context: InitialLoadContext): Promise<EntryStream[]> {
    const collections = await this.use((database) => database.list());
    const typeOf = ({ name, isRecorded }: (typeof collections)[number]) =>
      context.typeNamed(name) ?? (isRecorded ? name : undefined);
    const others = collections.filter((one) => !typeOf(one)).map(({ name }) => name);
    if (others.length > 0) {
      const message = `These collections of ${this.location} are not loaded, as no type has their name`;
      this.#logger.warn({ collections: others }, `${message}: ${others.join(', ')}. Declare those that you want.`);
    }
    return collections.flatMap((one) => typeOf(one) ?? []).flatMap((type) => this.#sourceOf(type).initialLoad(context));
  }

  async synchronize(changes: readonly DataChange[], context: SynchronizationContext): Promise<void> {
    const byType = new Map<string, DataChange[]>();
    for (const change of changes) getOrAdd(byType, change.typeName, () => []).push(change);
    for (const [typeName, some] of byType) {
      await this.use((database) => database.record(typeName));
      await this.#sourceOf(typeName).synchronize(some, context);
    }
  }

  override async destroy(): Promise<void> {
    await Promise.all([super.destroy(), ...[...this.#sources.values()].map((source) => source.destroy())]);
  }

  /** @internal */
  protected override async open(): Promise<TypeCollections> {
    const { TypeCollections } = await import('../../connectors/mongo/type-collections.js');
    return new TypeCollections(this.#settings);
  }

  #sourceOf(type: Class | string): MongoDataSource {
    return getOrAdd(this.#sources, type, () => new MongoDataSource({ ...this.#options, mappings: [{ type }] }));
  }
}
