import { randomUUID } from 'node:crypto';
import { getOrAdd } from '../common/collections.js';
import { messageOf } from '../common/errors.js';
import { Signal } from '../common/signal.js';
import { startTimer } from '../common/timer.js';
import type { Space } from '../space/api/space.js';
import { bind } from '../space/api/template.js';
import { entryOf } from '../space/entries/entry-forms.js';
import type { SpaceDocument } from '../space/entries/space-document.js';
import type { SpaceTypeOptions } from '../space/entries/types/type-options.js';
import { GridUnavailableError, InvalidEntryError } from '../space/errors.js';
import { partitionsOf, type Selection, type SpaceStore } from '../space/stores/store.js';
import { SQLQuery } from '../query/sql-query.js';
import { BatchWriter, declared } from './channel.js';
import { RemoteAccessError, RemoteTimeoutError } from './errors.js';
import { ANSWER, type Answer, type Call, EVENT_REQUEST, labelOf, type Outcome } from './protocol.js';

/** A wake-up can be missed over a broken connection, and none comes from a space that has stopped. */
const RECHECK = 500;
const TAKE_ALL = { transaction: undefined, timeout: 0, access: 'take', max: Infinity } as const;

interface Pending {
  readonly call: Call;
  readonly terms: Terms;
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

export interface Terms {
  readonly requestType: SpaceTypeOptions;
  /** In milliseconds. */
  readonly timeout: number;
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
  readonly #writers = new Map<SpaceTypeOptions, BatchWriter>();
  readonly #answers: Selection;
  /** Set while answers are being collected. */
  #signal: Signal | undefined;
  #sent = 0;

  constructor(
    private readonly space: Space,
    private readonly store: SpaceStore,
    private readonly partition: number,
  ) {
    declared(space, ANSWER);
    this.#answers = bind(new SQLQuery(ANSWER.typeName, 'caller = ?', this.#caller), space.types);
    store.expect(this.#answers);
  }

  /** The request's lease is the time that is left, so the space drops it once nobody waits for it. */
  send(call: Call, terms: Terms, timeLeft = terms.timeout): Promise<Outcome> {
    const { space, store, partition } = this;
    const id = `${this.#caller}:${++this.#sent}`;
    const { requestType } = terms;
    const writer = getOrAdd(this.#writers, requestType, () => new BatchWriter(store, declared(space, requestType)));
    return new Promise((resolve, reject) => {
      const stopTimer = startTimer(timeLeft, () => pending.reject(this.#timeoutError(call, terms)));
      const end = (): void => {
        stopTimer();
        this.#pending.delete(id);
      };
      const pending: Pending = {
        call,
        terms,
        resolve: (outcome) => (end(), resolve(outcome)),
        reject: (error) => {
          end();
          // The collector's timer must not keep the process alive.
          if (this.#pending.size === 0) this.#signal?.notify();
          reject(error as Error);
        },
      };
      this.#pending.set(id, pending);
      if (!this.#signal) void this.#collect();
      writer
        .write({ ...call, id, partition, caller: this.#caller }, timeLeft)
        .catch((error: unknown) => pending.reject(explained(error, call)));
    });
  }

  /** Ends the calls that were sent with these terms. */
  abandon(terms: Terms, error: Error): void {
    for (const pending of this.#pending.values()) if (pending.terms === terms) pending.reject(error);
  }

  async #collect(): Promise<void> {
    const signal = (this.#signal = new Signal());
    let unwatch: (() => void) | undefined;
    try {
      unwatch = this.store.watch(this.#answers, () => signal.notify());
      while (this.#pending.size > 0) {
        await signal.wait(RECHECK);
        if (this.#pending.size > 0) await this.#takeAnswers();
      }
    } catch (error) {
      for (const pending of this.#pending.values()) pending.reject(explained(error, pending.call));
    } finally {
      unwatch?.();
      this.#signal = undefined;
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
        `${timeout} ms, and may or may not have run. If no call is answered, check that there is ${server}.`,
    );
  }
}

function explained(cause: unknown, call: Call): RemoteAccessError {
  const fate = cause instanceof InvalidEntryError ? 'was not sent' : 'had no answer, and may or may not have run';
  return new RemoteAccessError(`${labelOf(call)} ${fate}: ${messageOf(cause)}`, { cause });
}
