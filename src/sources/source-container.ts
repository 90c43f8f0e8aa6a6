import { option, type OptionsOf, readOptions, subset } from '../common/declaration.js';
import { OptionError } from '../common/options.js';
import { settlesWithin } from '../common/timeout.js';
import { CONSUMER_OPTIONS, CONTAINER_OPTIONS, loopSettings } from '../events/containers/container-options.js';
import { type ContainerStats, EventContainer } from '../events/containers/container.js';
import { SpaceFeed } from '../events/loop/space-feed.js';
import { GigaSpace } from '../space/api/giga-space.js';
import { isInternalType } from '../space/entries/types/type-registry.js';
import { SourceLoop } from './source-loop.js';
import type { Source } from './source.js';
import { UnreadRecords } from './unread.js';

const UNREAD_BATCH = 100;

/** What every source's container takes. */
export const WRITING_OPTIONS = {
  /** The GigaSpace that the records are written to. Each goes to its own partition. */
  gigaSpace: option.instance(GigaSpace).required(),
  /** The type of the documents that the records become. */
  typeName: option.text().required(),
  ...subset(CONTAINER_OPTIONS, 'name', 'recoveryInterval', 'shutdownTimeout', 'autoStart', 'logger'),
};

export const SOURCE_OPTIONS = {
  ...WRITING_OPTIONS,
  /** The bean that gives the records. */
  source: option.implementing<Source>('a source', 'batches').required(),
};

export interface SourceContainerOptions extends OptionsOf<typeof SOURCE_OPTIONS & typeof WRITING_OPTIONS> {}

/** Writes the records of a source into a space, and parks those that it cannot. On a grid, a backup stands by. */
export class SourceContainer extends EventContainer {
  /** @internal */
  readonly source: Source;
  readonly #loop: SourceLoop;
  readonly #unreadType: string;
  #running: { readonly stop: AbortController; readonly ended: Promise<void> } | undefined;
  #transition: Promise<unknown> = Promise.resolve();

  constructor(given: SourceContainerOptions);
  /** @internal */
  constructor(given: SourceContainerOptions, defaultName: string);
  constructor(given: SourceContainerOptions, defaultName = 'source-container') {
    const { source, typeName, ...common } = readOptions(SOURCE_OPTIONS, given);
    if (isInternalType(typeName)) throw new OptionError('typeName', "cannot be one of the space's own types");
    const options = readOptions({ ...CONTAINER_OPTIONS, ...CONSUMER_OPTIONS }, { ...common, maxAttempts: 1 });
    const settings = loopSettings({ ...options, batchSize: UNREAD_BATCH }, defaultName);
    const gigaSpace = writerOf(options.gigaSpace);
    const unread: UnreadRecords = new UnreadRecords(settings.name, () => this.listParked(), gigaSpace, typeName);
    const template = { dynamic: false, get: () => unread.typeName };
    super(options, settings, new SpaceFeed(options, settings, template, 'take'), (batch) => unread.tryAgain(batch));
    this.source = source;
    this.#unreadType = unread.typeName;
    this.#loop = new SourceLoop(source, { gigaSpace, typeName, unread }, settings);
  }

  /** @internal */
  override get activity(): number {
    return super.activity + this.#loop.activity;
  }

  /** It does not wait for the source, whose failures are retried and shown in `stats()`. */
  override start(): Promise<void> {
    return this.#inTurn(async () => {
      await this.gigaSpace.registerType({ typeName: this.#unreadType, idProperty: 'id', persist: false });
      await super.start();
      if (this.#running || super.stats().state === 'stopped') return;
      const stop = new AbortController();
      this.#running = { stop, ended: this.#loop.run(stop.signal) };
    });
  }

  override stop(): Promise<void> {
    return this.#inTurn(async () => {
      this.#running?.stop.abort();
      if (this.#running) await settlesWithin(this.shutdownTimeout, this.#running.ended);
      this.#running = undefined;
      await super.stop();
    });
  }

  /** Resolves when the source has ended or has no lag, or when the container is stopped. */
  override async idle(): Promise<void> {
    await this.#transition;
    if (this.#running) await this.#loop.idle(this.#running.stop.signal);
    await super.idle();
  }

  /** How many records the source has yet to hand over to this process. Undefined if it cannot say now. */
  async lag(): Promise<number | undefined> {
    return this.#loop.standingBy ? 0 : this.#loop.lag();
  }

  /** `processed` counts the records that were written. */
  override stats(): ContainerStats {
    const own = super.stats();
    const { written, failures, inFlight, trouble, lastFailure, standingBy } = this.#loop;
    const isNewer = lastFailure && (trouble || lastFailure.at >= (own.lastErrorAt ?? 0));
    const isStarted = own.state !== 'stopped' && own.state !== 'stopping';
    return {
      ...own,
      ...(isStarted && (standingBy ? { state: 'standing-by' } : trouble)),
      ...(isNewer && { lastError: lastFailure.error, lastErrorAt: lastFailure.at }),
      processed: own.processed + written,
      failures: own.failures + failures,
      inFlight: own.inFlight + inFlight,
    };
  }

  #inTurn(change: () => Promise<void>): Promise<void> {
    const done = this.#transition.then(change);
    this.#transition = done.catch(() => {});
    return done;
  }
}

/** Reaches every partition, which a grid tells once it is open. With several it joins no transaction, as none spans them. */
function writerOf(gigaSpace: GigaSpace): () => GigaSpace {
  const clustered = new GigaSpace({ ...gigaSpace.givenOptions, clustered: true, transactionManager: undefined });
  return () => (gigaSpace.space.partitions > 1 ? clustered : gigaSpace);
}
