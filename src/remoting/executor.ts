import { AsyncResource } from 'node:async_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { getOrAdd } from '../common/collections.js';
import { messageOf } from '../common/errors.js';
import { Signal } from '../common/signal.js';
import { settlesWithin } from '../common/timeout.js';
import { GigaSpace } from '../space/api/giga-space.js';
import { type Delivery, type Selection, SpaceConsumer } from '../space/api/space-consumer.js';
import type { EmbeddedSpace } from '../space/api/embedded-space.js';
import type { Space } from '../space/api/space.js';
import type { SpaceDocument } from '../space/entries/space-document.js';
import type { SpaceType } from '../space/entries/types/space-type.js';
import type { Messenger } from '../space/stores/valkey/messenger.js';
import { EntryAlreadyInSpaceError } from '../space/errors.js';
import type { Transaction } from '../space/transactions/transaction.js';
import { failure, sendAnswer } from './answer.js';
import { BatchWriter, declared, executorChannel } from './channel.js';
import { answersTopic, CALLS_TOPIC, draftFor, fromMessage, messengerOf, toMessage } from './direct.js';
import {
  ANSWER,
  type Answer,
  ANSWER_LEASE,
  EXECUTOR_REQUEST,
  labelOf,
  type Outcome,
  type Request,
} from './protocol.js';
import { perform, type Service } from './services.js';

const LARGEST_CLAIM = 500;
/** In milliseconds. */
const RECHECK = 5000;
const RETRY_PAUSE = 500;
const SHUTDOWN_TIMEOUT = 10_000;
/** How long the loop may keep the event loop to itself. */
const TIME_SLICE = 8;

/**
 * Runs the executor calls of one partition while this process is its primary, all at once and each at most once.
 *
 * Requests are claimed under a transaction in which no service runs. It is there for a fail-over, which puts them
 * back marked as redelivered, so that the next primary can tell their callers at once.
 */
export class Executor {
  readonly services: Service[] = [];
  /** Rises with each call. */
  activity = 0;

  readonly #channel: Space;
  readonly #consumer: SpaceConsumer;
  readonly #requests: Selection;
  readonly #answerType: SpaceType;
  readonly #writer: BatchWriter;
  readonly #messenger: Messenger | undefined;
  readonly #signal = new Signal();
  /** The calls that have not been answered, by their ids. */
  readonly #running = new Map<string, Promise<void>>();
  /** The messages that came while it was unsure of being the primary. Each runs if it gets to claim the follow-up. */
  readonly #deferred = new Map<string, Request>();
  /** The transactions that have not ended, each with the promise that it does. */
  readonly #claims = new Map<Transaction, Promise<unknown>>();
  #loop: Promise<void> | undefined;
  #stopping: Promise<void> | undefined;

  constructor(private readonly space: EmbeddedSpace) {
    const channel = (this.#channel = executorChannel(space));
    const gigaSpace = new GigaSpace({ space: channel });
    this.#consumer = new SpaceConsumer(gigaSpace, 'remoting');
    this.#requests = this.#consumer.select(declared(channel, EXECUTOR_REQUEST).name);
    this.#answerType = declared(channel, ANSWER);
    this.#writer = new BatchWriter(gigaSpace.store);
    this.#messenger = messengerOf(gigaSpace.store);
  }

  start(): void {
    this.#loop ??= this.#run();
  }

  async idle(): Promise<void> {
    while (this.#running.size > 0 && !this.#stopping) await Promise.all(this.#running.values());
  }

  /** Lets running calls finish. On a grid, those that have not begun are left to the next primary. */
  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop());
  }

  async #stop(): Promise<void> {
    this.#signal.notify();
    const finished = Promise.resolve(this.#loop).then(() =>
      Promise.all([...this.#running.values(), ...this.#claims.values()]),
    );
    if (!(await settlesWithin(SHUTDOWN_TIMEOUT, finished))) {
      this.#warn(`has stopped with ${this.#running.size} remote calls unfinished after ${SHUTDOWN_TIMEOUT} ms`);
      for (const transaction of this.#claims.keys()) void transaction.rollback();
    }
    if (this.#channel === this.space) return;
    // No other process can answer, so callers fail now rather than at their timeouts.
    await nextTurn();
    await this.#channel.destroy();
  }

  async #run(): Promise<void> {
    const unwatch = this.#consumer.watch(this.#requests, () => this.#signal.notify());
    let [isFailing, sliceEnd] = [false, 0];
    while (!this.#stopping) {
      try {
        const claimed = this.#consumer.standingBy ? await this.#standBy() : await this.#claim();
        isFailing = false;
        if (claimed < LARGEST_CLAIM) await this.#signal.wait(RECHECK);
      } catch (error) {
        if (!isFailing && !this.#consumer.standingBy) this.#warn(`cannot take remote calls: ${messageOf(error)}`);
        isFailing = true;
        await this.#signal.wait(RETRY_PAUSE);
      }
      if (this.#consumer.isOnGrid || performance.now() < sliceEnd) continue;
      await nextTurn();
      sliceEnd = performance.now() + TIME_SLICE;
    }
    unwatch();
    await this.#messenger?.unlisten(CALLS_TOPIC);
  }

  async #standBy(): Promise<0> {
    await this.#messenger?.unlisten(CALLS_TOPIC);
    this.#deferred.clear();
    return 0;
  }

  /** Bound, as the connection may have been opened within some caller's transaction. */
  readonly #hear = AsyncResource.bind((message: string): void => {
    const request = fromMessage<Request>(message, this.#requests.type);
    if (!request) return;
    if (this.space.holdsLease) void this.#serve(request, () => perform(request, this.services, this.space), true);
    else this.#deferred.set(request.id, request);
  });

  async #claim(): Promise<number> {
    this.#messenger?.listen(CALLS_TOPIC, this.#hear);
    const transaction = this.#consumer.begin({ timeout: Infinity });
    let deliveries: Delivery[] = [];
    try {
      deliveries = await this.#consumer.claim(this.#requests, transaction, { max: LARGEST_CLAIM });
    } finally {
      if (deliveries.length === 0) await transaction.rollback();
    }
    if (deliveries.length === 0) return 0;
    const ended = Promise.all(deliveries.map((delivery) => this.#deliver(delivery)))
      .then(() => transaction.commit())
      // The requests come back as redelivered, and are not run again.
      .catch(() => transaction.rollback())
      .finally(() => this.#claims.delete(transaction));
    this.#claims.set(transaction, ended);
    return deliveries.length;
  }

  #deliver({ entry, redelivered }: Delivery): Promise<void> {
    const claimed = (entry as SpaceDocument<Request>).properties;
    const unrun = this.#deferred.get(claimed.id) ?? (redelivered || claimed.isFollowUp ? undefined : claimed);
    this.#deferred.delete(claimed.id);
    return this.#serve(claimed, async () => (unrun ? perform(unrun, this.services, this.space) : this.#lost(claimed)));
  }

  #lost(request: Request): Outcome {
    return failure(
      `${labelOf(request)} was interrupted by a fail-over or a broken connection in partition ` +
        `${request.partition + 1} of "${this.space.name}". It may or may not have run, and was not run again.`,
    );
  }

  /** A follow-up, or a request that comes back after an outage, may find its call still running. */
  #serve(request: Request, work: () => Promise<Outcome>, isDirect = false): Promise<void> {
    return getOrAdd(this.#running, request.id, async () => {
      this.activity++;
      try {
        await sendAnswer(request, await work(), (answer) => this.#send(answer, isDirect));
      } catch (error) {
        // Of two primaries' answers, the first counts.
        if (error instanceof EntryAlreadyInSpaceError) return;
        this.#warn(`could not answer ${labelOf(request)}: ${messageOf(error)}`);
      } finally {
        this.#running.delete(request.id);
      }
    });
  }

  async #send(answer: Answer, isDirect: boolean): Promise<void> {
    const draft = draftFor(answer, this.#answerType);
    const message = isDirect && toMessage(draft);
    if (message && (await this.#messenger!.send(answersTopic(answer.caller), message))) return;
    await this.#writer.write(draft, ANSWER_LEASE);
  }

  #warn(what: string): void {
    this.space.logger.warn({ space: this.space.name }, `The space "${this.space.name}" ${what}`);
  }
}
