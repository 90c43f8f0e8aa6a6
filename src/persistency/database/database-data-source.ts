import { Refusal } from '../../archive/database/refusal.js';
import { SpaceUnitError } from '../../common/errors.js';
import { checkOptionNames, list, OptionError } from '../../common/options.js';
import { SetupError, UnavailableError } from '../../common/faults.js';
import type { EntryStream, InitialLoadContext, SpaceDataSource } from '../data-source.js';
import type { DataChange, SpaceSynchronizationEndpoint } from '../sync-endpoint.js';
import type { Database } from './database.js';
import { Mapping, type MappingOptions } from './mapping.js';
import { netChanges } from './net-changes.js';

export interface DatabaseDataSourceOptions {
  /** Each is one query of the load. Those of one type must agree on the table, and the first gives its columns. */
  readonly mappings?: readonly MappingOptions[];
}

/** What the built-in sources share. Neither a driver nor a connection exists before the first use. */
export abstract class DatabaseDataSource implements SpaceDataSource, SpaceSynchronizationEndpoint {
  /** It holds no password. */
  abstract readonly location: string;
  readonly typeNames: readonly string[];
  /** @internal */
  readonly mappings: readonly Mapping[];
  #database: Promise<Database> | undefined;
  #destroyed = false;

  constructor(given: DatabaseDataSourceOptions, ownOptions: readonly string[]) {
    const { mappings = [] } = checkOptionNames(given, [...ownOptions, 'mappings']);
    this.mappings = list('mappings', mappings).map((options) => new Mapping(options));
    this.typeNames = [...new Set(this.mappings.map(({ typeName }) => typeName))];
    const stray = this.mappings.find(({ typeName, table }) => this.#mappingOf(typeName).table !== table);
    if (stray)
      throw new OptionError('mappings', `give ${stray.typeName} two tables. Use a query to load from another.`);
  }

  initialLoad(context: InitialLoadContext): EntryStream[] {
    return this.mappings.map((mapping) => {
      const stream = {
        query: mapping.query ?? mapping.table,
        [Symbol.asyncIterator]: () => this.#read(mapping, context, (text) => void (stream.query = text)),
      };
      return stream;
    });
  }

  async synchronize(changes: readonly DataChange[], { signal }: { readonly signal: AbortSignal }): Promise<void> {
    const runs = netChanges(changes).map((run) => ({ mapping: this.#mappingOf(run[0]!.typeName), changes: run }));
    const database = await this.database();
    try {
      await database.write(runs, signal);
    } catch (error) {
      throw explained(error, database);
    }
  }

  /** Closes the connections. Calls that are under way fail, and so do later ones. */
  async destroy(): Promise<void> {
    this.#destroyed = true;
    await (await this.#database?.catch(() => undefined))?.close();
  }

  /** @internal */
  async database(): Promise<Database> {
    if (this.#destroyed) throw new UnavailableError(`The data source for ${this.location} has been destroyed`);
    return (this.#database ??= this.openDatabase());
  }

  /** @internal */
  protected abstract openDatabase(): Promise<Database>;

  async *#read(...args: Parameters<Database['read']>): AsyncGenerator<object[]> {
    const database = await this.database();
    try {
      yield* database.read(...args);
    } catch (error) {
      throw explained(error, database);
    }
  }

  #mappingOf(typeName: string): Mapping {
    const mapping = this.mappings.find((one) => one.typeName === typeName);
    if (mapping) return mapping;
    throw new SetupError(`The data source for ${this.location} has no mapping for ${typeName}. Add one.`);
  }
}

function explained(error: unknown, database: Database): Error {
  if (error instanceof Refusal) return new SpaceUnitError(`In a row, ${error.explanation}`);
  return error instanceof SpaceUnitError ? error : database.explain(error);
}
