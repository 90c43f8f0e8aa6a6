import { SetupError } from '../../common/faults.js';
import { faultOf } from '../../connectors/database.js';
import { Mapping } from '../../connectors/mapping.js';
import { type Load, TableClient } from '../../connectors/tables.js';
import type { EntryStream, InitialLoadContext, SpaceDataSource } from '../data-source.js';
import type { DataChange, SpaceSynchronizationEndpoint } from '../sync-endpoint.js';
import { netChanges } from './net-changes.js';

/** What the built-in sources share. */
export abstract class DatabaseDataSource extends TableClient implements SpaceDataSource, SpaceSynchronizationEndpoint {
  readonly typeNames: readonly string[];
  /** @internal */
  readonly mappings: readonly Mapping[];

  constructor(mappings: readonly Mapping[]) {
    super();
    this.mappings = mappings;
    this.typeNames = [...new Set(mappings.map(({ typeName }) => typeName))];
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
    await this.use((store) => store.write(runs, signal));
  }

  async *#read(mapping: Mapping, context: InitialLoadContext, noteQuery: Load['noteQuery']): AsyncGenerator<object[]> {
    const store = await this.use(async (opened) => opened);
    try {
      yield* store.read(mapping, { ...context, ...context.describe(mapping.type), noteQuery });
    } catch (error) {
      throw faultOf(error, store);
    }
  }

  #mappingOf(typeName: string): Mapping {
    const mapping = this.mappings.find((one) => one.typeName === typeName);
    if (mapping) return mapping;
    throw new SetupError(`The data source for ${this.location} has no mapping for ${typeName}. Add one.`);
  }
}
