import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf, SpaceUnitError } from '../../common/errors.js';
import type { EmbeddedSpace } from '../../space/api/embedded-space.js';
import type { Draft } from '../../space/stores/store.js';
import type { EntryStream, InitialLoadContext, SpaceDataSource } from '../data-source.js';
import { classNamed } from '../../space/entries/graph/classes.js';
import type { TypeRegistry } from '../../space/entries/types/type-registry.js';
import { itemsOf } from '../java/data-iterator.js';
import { LoadWriter } from './load-writer.js';
import { clauseFor } from './load-query.js';
import { type LoadReport, LoadCounter } from './load-report.js';
import type { LoadTarget } from './load-target.js';

/** A source has failed, or has given what the space cannot hold. The space does not serve. */
export class InitialLoadError extends SpaceUnitError {}

interface LoadSettings {
  readonly source: SpaceDataSource;
  readonly fetchSize: number;
  readonly concurrency: number;
  readonly queryProviders: readonly object[];
  readonly signal: AbortSignal;
  /** Leaves out the entries that are not to be loaded. */
  readonly admit: (drafts: readonly Draft[]) => Promise<readonly Draft[]>;
}

/** Reads all of a source into one partition. The first failure ends the other queries. */
export async function initialLoad(
  space: EmbeddedSpace,
  target: LoadTarget,
  settings: LoadSettings,
): Promise<LoadReport> {
  const { source, fetchSize, concurrency } = settings;
  const name = source.location ?? (source.constructor === Object ? 'its data source' : source.constructor.name);
  const failure = new AbortController();
  const signal = AbortSignal.any([settings.signal, failure.signal]);
  setMaxListeners(0, signal);
  const fail = (cause: unknown, query?: string): void => {
    const where = query === undefined ? name : `${name}, at ${query}`;
    const message = `The initial load of the space "${space.name}" from ${where} failed: ${messageOf(cause)}`;
    failure.abort(new InitialLoadError(message, { cause }));
  };
  const counter = new LoadCounter(space, name);
  const writer = new LoadWriter(space, target, counter, settings.admit);

  async function read(stream: EntryStream): Promise<void> {
    let batch: object[] = [];
    for await (const item of stream) {
      signal.throwIfAborted();
      if (Array.isArray(item)) batch = batch.concat(item);
      else batch.push(item);
      if (batch.length < fetchSize) continue;
      await writer.write(batch);
      batch = [];
      // A source that never waits would starve the timers, among them a primary's heartbeat.
      await nextTurn();
    }
    await writer.write(batch);
  }

  try {
    await target.begin();
    const streams = await streamsOf(source, contextOf(space, settings, signal));
    const queue = streams.entries();
    const work = async (): Promise<void> => {
      for (const [at, stream] of queue) {
        if (!signal.aborted)
          await read(stream).catch((error: unknown) => fail(error, stream?.query ?? `query ${at + 1}`));
      }
    };
    await Promise.all(Array.from({ length: Math.min(concurrency, streams.length) }, work));
    if (!signal.aborted) await target.finish();
  } catch (error) {
    fail(error);
  }
  counter.stop();
  signal.throwIfAborted();
  return counter.finish();
}

/** Declares the types that a source describes. */
export async function declareTypesOf(source: SpaceDataSource, types: TypeRegistry): Promise<void> {
  try {
    for await (const type of itemsOf(await source.initialMetadataLoad?.(), 'initialMetadataLoad')) types.declare(type);
  } catch (cause) {
    throw new InitialLoadError(`The types of a data source could not be loaded: ${messageOf(cause)}`, { cause });
  }
}

async function streamsOf(source: SpaceDataSource, context: InitialLoadContext): Promise<EntryStream[]> {
  if (source.initialLoad) return [await source.initialLoad(context)].flat();
  const entries = itemsOf(await source.initialDataLoad!(context), 'initialDataLoad');
  return [Object.assign(entries, { query: 'initialDataLoad()' })];
}

function contextOf(space: EmbeddedSpace, settings: LoadSettings, signal: AbortSignal): InitialLoadContext {
  const { instance, partitions } = space;
  return {
    partitionNumber: instance,
    numberOfPartitions: partitions,
    properties: {
      'com.gigaspaces.datasource.partition-number': String(instance),
      'com.gigaspaces.datasource.number-of-partitions': String(partitions),
    },
    fetchSize: settings.fetchSize,
    signal,
    typeNamed: (name) => space.types.find(name)?.class ?? classNamed(name) ?? space.types.find(name)?.name,
    describe(type) {
      const { name: typeName, declaredId, routingProperty: declaredRouting } = space.types.of(type);
      const idProperty = declaredId?.join(', ');
      const routingProperty = declaredRouting ?? idProperty;
      const where = clauseFor(type, settings.queryProviders, { instanceId: instance, numberOfInstances: partitions });
      return { typeName, idProperty, routingProperty, where };
    },
  };
}
