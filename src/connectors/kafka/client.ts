import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import {
  type API,
  type Callback,
  ConnectionPool,
  Consumer,
  FetchIsolationLevels,
  type FetchOptions,
  type fetchV17,
  kGetApi,
} from '@platformatic/kafka';
import { messageOf } from '../../common/errors.js';
import { SetupError } from '../../common/faults.js';
import type { KafkaSettings } from './options.js';
import './snappy.js';

const CLIENT_ID = 'spaceunit';
/** In milliseconds, as are the next. Members need no longer than one write to let go of their partitions. */
const LEAST_REBALANCE_TIMEOUT = 20_000;
/** On top of the time that a broker may hold a request to join. */
const ANSWER_TIMEOUT = 10_000;
const FETCH_WAIT = 500;
export const FETCH_BYTES = 2 ** 20;
/** Where the client's call of Fetch has the isolation level. */
const ISOLATION_ARGUMENT = 4;

/**
 * The client's consumer, without its stream of messages. That joins again while records are in hand, and lets records
 * of aborted transactions through.
 */
export class Client extends Consumer {
  /** Each request to join the group waits for this. It must not reject. */
  beforeJoin: () => Promise<void> = async () => {};
  /** A fetch waits at the broker, and would hold heartbeats up on their connection. */
  readonly #fetching: ConnectionPool;

  constructor({ brokers, topics, groupId, sessionTimeout, tls, sasl }: KafkaSettings) {
    const rebalanceTimeout = Math.max(sessionTimeout, LEAST_REBALANCE_TIMEOUT);
    const connection = {
      ...(tls && { tls: { ca: contentOf(tls.ca), cert: contentOf(tls.cert), key: contentOf(tls.key) } }),
      ...(sasl && { sasl }),
      tlsServerName: brokers.every(({ host }) => !isIP(host)),
      requestTimeout: rebalanceTimeout + ANSWER_TIMEOUT,
    };
    super({
      ...connection,
      clientId: CLIENT_ID,
      bootstrapBrokers: [...brokers],
      groupId,
      sessionTimeout,
      rebalanceTimeout,
      heartbeatInterval: Math.min(1000, Math.floor(sessionTimeout / 5)),
      // A retried commit would join again, and then commit for partitions that have gone to others.
      retries: 0,
    });
    this.#fetching = new ConnectionPool(CLIENT_ID, connection);
    this.topics.trackAll(...topics);
  }

  /** Reads no further than the transactions that have ended, and lists those that were aborted. */
  fetchCommitted(
    node: number,
    topics: FetchOptions<Buffer, Buffer, Buffer, Buffer>['topics'],
  ): Promise<fetchV17.FetchResponse> {
    // The request itself says READ_COMMITTED: this only turns the client's own filter off.
    const isolationLevel = FetchIsolationLevels.READ_UNCOMMITTED;
    const limits = { maxWaitTime: FETCH_WAIT, maxBytes: FETCH_BYTES };
    return this.fetch({ ...limits, node, topics, isolationLevel, connectionPool: this.#fetching });
  }

  /** Unlike `close`, it needs no answer from a broker. */
  async disconnect(): Promise<void> {
    await Promise.allSettled([this.connections.close(), this.#fetching.close()]);
  }

  override [kGetApi]<Inputs extends unknown[], Result>(name: string, callback: Callback<API<Inputs, Result>>): void {
    if (name === 'JoinGroup') return void this.beforeJoin().then(() => super[kGetApi](name, callback));
    if (name !== 'Fetch') return super[kGetApi](name, callback);
    super[kGetApi]<Inputs, Result>(name, (error, api) => {
      const committed = (...inputs: Parameters<API<Inputs, Result>>): void =>
        api!(...(inputs.with(ISOLATION_ARGUMENT, FetchIsolationLevels.READ_COMMITTED as never) as typeof inputs));
      callback(error, committed as API<Inputs, Result>);
    });
  }
}

function contentOf(file: string | undefined): Buffer | undefined {
  try {
    return file ? readFileSync(file) : undefined;
  } catch (cause) {
    throw new SetupError(`A TLS file cannot be read: ${messageOf(cause)}`, { cause });
  }
}
