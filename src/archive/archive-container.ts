import { option, type OptionsOf, readOptions } from '../common/declaration.js';
import { EntryRejectedError, unconfirmedRejections } from '../common/faults.js';
import { CONSUMER_OPTIONS, CONTAINER_OPTIONS, loopSettings } from '../events/containers/container-options.js';
import { EventContainer, type ContainerStats } from '../events/containers/container.js';
import type { Delivered, Typed } from '../events/containers/event-types.js';
import { guardOf } from '../events/containers/exception-handler.js';
import type { Batch, Delivery } from '../events/loop/feed.js';
import type { LoopSettings } from '../events/loop/loop-settings.js';
import { type Template, templateSource } from '../events/containers/templates.js';
import { entryOf, propertiesOf } from '../space/entries/entry-forms.js';
import type { EntryMetadata } from '../space/entries/entry-metadata.js';
import { ArchiveFeed } from './archive-feed.js';
import { DatabaseArchiveOperationHandler } from './handlers/database-handler.js';
import type { ArchiveContext, ArchiveHandlers, ArchiveOperationHandler } from './handler.js';
import { namedHandlers } from './several/handlers.js';
import { LaneFeed } from './several/lane-feed.js';
import { Progress } from './several/progress.js';
import { combineStats } from './several/stats.js';
import { callOf } from './varargs.js';

export const ARCHIVE_CONTAINER_OPTIONS = {
  ...CONTAINER_OPTIONS,
  ...CONSUMER_OPTIONS,
  /** What stores the entries, or several, each of which gets every entry. A unit that has exactly one handler need not name it. */
  archiveHandler: option
    .implementing<ArchiveOperationHandler>('an archive handler', 'archive', 'supportsBatchArchiving')
    .orSeveral()
    .required(),
  /** The most entries to archive at once. By default it follows the backlog for a built-in handler, and is 50 for any other. */
  batchSize: option.integer({ min: 1 }),
  /** How many may run while there is a backlog. By default 4 for a built-in database handler, or else the usual number. */
  maxConcurrentConsumers: option.integer({ min: 1 }),
};

const BATCH_SIZE = 50;
/** Enough to keep a database busy while the next batch is made ready. */
const BACKLOG_CONSUMERS = 4;

export interface ArchiveContainerOptions extends OptionsOf<
  typeof ARCHIVE_CONTAINER_OPTIONS & typeof CONTAINER_OPTIONS & typeof CONSUMER_OPTIONS
> {}

export interface ArchiveStats extends ContainerStats {
  /** Entries that the handler has stored and that have left the space. */
  readonly archived: number;
  /** Where it has several archives, the figures of each by its name. There, `archived` is what that one has stored. */
  readonly archives?: Readonly<Record<string, ArchiveStats>>;
}

/** Makes a container the part of another that serves one of its archives. */
interface Lane {
  readonly progress: Progress;
  readonly handler: ArchiveOperationHandler;
}

/** Moves matching entries from a space to an archive. An entry leaves the space only after every handler has returned. */
export class ArchivePollingContainer<
  Declared = unknown,
  Q extends Template = object | string,
  Entry extends Delivered<Q, Declared> = Delivered<Q, Declared>,
> extends EventContainer<Entry> {
  /** @internal Of several, the first. */
  readonly archiveHandler: ArchiveOperationHandler;
  readonly #feed: ArchiveFeed;
  readonly #several: { progress: Progress; lanes: ArchivePollingContainer[] } | undefined;

  constructor(
    given: Typed<
      ArchiveContainerOptions,
      Q,
      Delivered<Q, Declared>[],
      { archiveHandler: ArchiveHandlers<Delivered<Q, Declared>> }
    >,
  ) {
    const options = readOptions(ARCHIVE_CONTAINER_OPTIONS, given as ArchiveContainerOptions, ['lane']);
    const { lane } = given as { lane?: Lane };
    const handlers = namedHandlers(options.archiveHandler, options.gigaSpace.space.durable);
    const requested = loopSettings({ ...options, batchSize: options.batchSize ?? BATCH_SIZE }, 'archive-container');
    const handler = lane?.handler ?? [...handlers.values()][0]!;
    const isBuiltIn = isBuiltInHandler(handler);
    const detached = isBuiltIn && !options.exceptionHandler;
    const followsBacklog = detached && handler.supportsBatchArchiving() && !handler.batching;
    const hasConsumers = (given.concurrentConsumers ?? given.maxConcurrentConsumers) != null;
    const settings = {
      ...requested,
      archives: true,
      isOneOfSeveral: lane !== undefined,
      batchSize: handler.supportsBatchArchiving() ? requested.batchSize : 1,
      batching: handler.supportsBatchArchiving() ? handler.batching : undefined,
      detached,
      isPaced: followsBacklog && options.batchSize === undefined,
      unorderedConsumers: followsBacklog && !hasConsumers ? BACKLOG_CONSUMERS : undefined,
    };
    const call = callOf(handler);
    const guard = guardOf(options);
    const source = { container: settings.name };
    const terms = [options, settings, templateSource(given), handler, [...handlers.values()]] as const;
    const feed = lane ? new LaneFeed(lane.progress, ...terms) : new ArchiveFeed(...terms);
    super(options, settings, feed, (batch) => {
      // The handler may have been wrapped since.
      if (detached && !isBuiltInHandler(handler)) batch.deliveries.forEach(unshare);
      const entries = batch.deliveries.map(({ entry }) => entry);
      const archive = () => call(entries, contextOf(batch, feed.liftFor));
      return guard(isBuiltIn ? () => confirming(archive()) : archive, entries, batch, batch.deliveries, source);
    });
    if (!lane) warnOfUnusedBatchOptions(given as ArchiveContainerOptions, [...handlers.values()], settings);
    this.archiveHandler = handler;
    this.#feed = feed;
    if (!lane && handlers.size > 1) {
      const progress = new Progress(options, this.name, [...handlers.keys()]);
      const lanes = [...handlers.values()].map((own, at) => {
        const part = {
          ...options,
          template: given.template,
          concurrentConsumers: given.concurrentConsumers,
          name: progress.lanes[at],
          lane: { progress, handler: own },
        };
        return new ArchivePollingContainer(part as ArchiveContainerOptions);
      });
      this.#several = { progress, lanes };
      this.parts = lanes;
    } else if (this.autoStart) feed.announce();
  }

  override async destroy(): Promise<void> {
    await super.destroy();
    // It may never have started.
    for (const part of this.#several?.lanes ?? [this]) part.#feed.close();
  }

  override stats(): ArchiveStats {
    if (this.#several) return combineStats(this.#several.lanes, this.#several.progress);
    const stats = super.stats();
    return { ...stats, archived: stats.processed - stats.letGo };
  }
}

function isBuiltInHandler(handler: ArchiveOperationHandler): boolean {
  return handler.archive === DatabaseArchiveOperationHandler.prototype.archive;
}

/** Gives a document that has the space's own properties a copy of them. */
function unshare({ entry, stored }: Delivery): void {
  if (stored && propertiesOf(entry) === stored.properties) Object.assign(entry, entryOf(stored, 'document'));
}

/** It is no error, as the handler may be another in another profile or in a test. */
function warnOfUnusedBatchOptions(
  given: ArchiveContainerOptions,
  handlers: readonly ArchiveOperationHandler[],
  { name, logger }: LoopSettings,
): void {
  if (!handlers.every((handler) => handler.batching && handler.supportsBatchArchiving())) return;
  const warn = (unused: string, instead: string): void =>
    logger.warn({ container: name }, `${name} ignores ${unused}, as its handler makes its own batches. ${instead}`);
  if (given.batchSize !== undefined) warn('batch-size', 'A Parquet handler takes batch-bytes.');
  if (given.lingerTime !== undefined) warn('linger-time', 'A Parquet handler takes max-wait.');
}

/** Nothing stands between the container and this call, so the entries that it does not reject are done. */
async function confirming(call: Promise<void> | void): Promise<void> {
  try {
    await call;
  } catch (error) {
    if (error instanceof EntryRejectedError)
      for (const one of error.rejections ?? []) unconfirmedRejections.delete(one.error);
    throw error;
  }
}

function contextOf({ deliveries, transaction }: Batch, liftFor: ArchiveContext['liftFor']): ArchiveContext {
  let next = 0;
  let byEntry: Map<object, EntryMetadata> | undefined;
  return {
    signal: transaction.signal,
    redelivery: deliveries.some(({ redelivered }) => redelivered),
    liftFor,
    metadataOf(entry) {
      // Handlers nearly always ask in order, which needs no map.
      if (deliveries[next]?.entry === entry) return deliveries[next++]!.metadata;
      byEntry ??= new Map(deliveries.map((delivery) => [delivery.entry, delivery.metadata]));
      return byEntry.get(entry);
    },
  };
}
