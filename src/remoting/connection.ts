import { randomUUID } from 'node:crypto';
import { getOrAdd } from '../common/collections.js';
import { messageOf } from '../common/errors.js';
import { Signal } from '../common/signal.js';
import { startTimer } from '../common/timer.js';
import { SQLQuery } from '../query/sql-query.js';
import type { Space } from '../space/api/space.js';
import { bind } from '../space/api/template.js';
import { entryOf } from '../space/entries/entry-forms.js';
import type { SpaceDocument } from '../space/entries/space-document.js';
import type { SpaceType } from '../space/entries/types/space-type.js';
import type { SpaceTypeOptions } from '../space/entries/types/type-options.js';
import { GridUnavailableError, InvalidEntryError } from '../space/errors.js';
import { partitionsOf, type Selection, type SpaceStore } from '../space/stores/store.js';
import { BatchWriter, declared } from './channel.js';
import { answersTopic, CALLS_TOPIC, draftFor, fromMessage, messengerOf, toMessage } from './direct.js';
import { RemoteAccessError, RemoteTimeoutError } from './errors.js';
import { ANSWER, type Answer, type Call, EVENT_REQUEST, labelOf, type Outcome, type Request } from './protocol.js';

/** In milliseconds. A wake-up can be missed over a broken connection, and none comes from a space that has stopped. */
const RECHECK = 500;
const FOLLOW_UP_AFTER = 500;
/** Further calls go as entries, which can wait for a busy primary without filling its connection's buffer. */
const MOST_DIRECT = 128;
const TAKE_ALL = { transaction: undefined, timeout: 0, access: 'take', max: Infinity } as const;

export interface Terms {
  readonly requestType: SpaceTypeOptions;
  /** In milliseconds. */
  readonly timeout: number;
}

interface Pending {
  readonly request: Request;
  readonly terms: Terms;
  /** When it was sent as a message, while no entry stands for it. */
  sentAt?: number | undefined;
  resolve(outcome: Outcome): void;
  reject(error: Error): void;
}

const connections = new WeakMap<Space, readonly Connection[]>();

/** One for each partition, which all proxies of the space share. */
export function connectionsTo(space: Space): readonly Connection[] {
  return getOrAdd(connections, space, () =>
    partitionsOf(space.storeFor(true)).map((store, partition) => new Connection(space, store, partition)),
  );
}

/** Sends requests to one partition, and takes all the answers that are ready in one round trip. */
export class Connection {
  readonly #caller = randomUUID();
  readonly #pending = new Map<string, Pending>();
  readonly #writer: BatchWriter;
  readonly #answerType: SpaceType;
  readonly #answers: Selection;
  /** Set while answers are being collected. */
  #signal: Signal | undefined;
  #sent = 0;

  constructor(
    private readonly space: Space,
    private readonly store: SpaceStore,
    private readonly partition: number,
  ) {
    this.#writer = new BatchWriter(store);
    this.#answerType = declared(space, ANSWER);
    this.#answers = bind(new SQLQuery(ANSWER.typeName, 'caller = ?', this.#caller), space.types);
    store.expect(this.#answers);
  }

  send(call: Call, terms: Terms, timeLeft = terms.timeout): Promise<Outcome> {
    const id = `${this.#caller}:${++this.#sent}`;
    return new Promise((resolve, reject) => {
      const stopTimer = startTimer(timeLeft, () => pending.reject(this.#timeoutError(call, terms)));
      const end = (): void => {
        stopTimer();
        this.#pending.delete(id);
      };
      const pending: Pending = {
        request: { ...call, id, partition: this.partition, caller: this.#caller },
        terms,
        resolve: (outcome) => {
          end();
          resolve(outcome);
        },
        reject: (error) => {
          end();
          // The collector's timer must not keep the process alive.
          if (this.#pending.size === 0) this.#signal?.notify();
          reject(error);
        },
      };
      this.#pending.set(id, pending);
      if (!this.#signal) void this.#collect();
      void this.#dispatch(pending, pending.request, timeLeft);
    });
  }

  /** Ends the calls that were sent with these terms. */
  abandon(terms: Terms, error: Error): void {
    for (const pending of this.#pending.values()) if (pending.terms === terms) pending.reject(error);
  }

  /** An entry's lease is the time that is left, so the space drops it once nobody waits for it. */
  async #dispatch(pending: Pending, request: Request, timeLeft: number): Promise<void> {
    try {
      const draft = draftFor(request, declared(this.space, pending.terms.requestType));
      const messenger = request.isFollowUp ? undefined : this.#messengerFor(pending.terms);
      const message = messenger && toMessage(draft);
      if (message) {
        pending.sentAt = performance.now();
        const wasHeard = await messenger.send(CALLS_TOPIC, message);
        // Once it has been followed up, or has timed out, it must not run after all.
        if (wasHeard !== false || pending.sentAt === undefined || !this.#pending.has(request.id)) return;
        pending.sentAt = undefined;
      }
      await this.#writer.write(draft, timeLeft);
    } catch (error) {
      pending.reject(explained(error, request));
    }
  }

  #messengerFor({ requestType }: Terms) {
    const messenger = messengerOf(this.store);
    if (requestType === EVENT_REQUEST || this.#pending.size > MOST_DIRECT) return undefined;
    return messenger?.listen(answersTopic(this.#caller), this.#hear) ? messenger : undefined;
  }

  readonly #hear = (message: string): void => {
    const answer = fromMessage<Answer>(message, this.#answerType);
    if (answer) this.#pending.get(answer.id)?.resolve(answer);
  };

  async #collect(): Promise<void> {
    const signal = (this.#signal = new Signal());
    let unwatch: (() => void) | undefined;
    try {
      unwatch = this.store.watch(this.#answers, () => signal.notify());
      while (this.#pending.size > 0) {
        await signal.wait(RECHECK);
        this.#followUp();
        if (this.#pending.size > 0) await this.#takeAnswers();
      }
    } catch (error) {
      for (const pending of this.#pending.values()) pending.reject(explained(error, pending.request));
    } finally {
      unwatch?.();
      this.#signal = undefined;
    }
  }

  #followUp(): void {
    const due = performance.now() - FOLLOW_UP_AFTER;
    for (const pending of this.#pending.values()) {
      const { request, sentAt = Infinity } = pending;
      if (sentAt > due) continue;
      pending.sentAt = undefined;
      const timeLeft = Math.max(1, request.deadline - Date.now());
      void this.#dispatch(pending, { ...request, args: [], isFollowUp: true }, timeLeft);
    }
  }

  async #takeAnswers(): Promise<void> {
    try {
      for (const stored of await this.store.find(this.#answers, TAKE_ALL)) {
        const answer = (entryOf(stored, 'document') as SpaceDocument<Answer>).properties;
        this.#pending.get(answer.id)?.resolve(answer);
      }
    } catch (error) {
      // Each call waits out an outage for as long as its own timeout lets it.
      if (!(error instanceof GridUnavailableError)) throw error;
    }
  }

  #timeoutError(call: Call, { requestType, timeout }: Terms): RemoteTimeoutError {
    const server =
      requestType === EVENT_REQUEST
        ? 'a polling container with a service-exporter as its listener'
        : "a service-exporter in the space's unit";
    return new RemoteTimeoutError(
      `${labelOf(call)} had no answer from partition ${this.partition + 1} of "${this.space.name}" within ` +
        `${timeout} ms, and may or may not have run. If no call is answered, check that there is ${server}. ` +
        'It answers only once that unit has started, so call it from @PostPrimary there, and not from @PostConstruct.',
    );
  }
}

function explained(cause: unknown, call: Call): RemoteAccessError {
  const fate = cause instanceof InvalidEntryError ? 'was not sent' : 'had no answer, and may or may not have run';
  return new RemoteAccessError(`${labelOf(call)} ${fate}: ${messageOf(cause)}`, { cause });
}
