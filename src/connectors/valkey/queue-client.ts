import { connect, Socket } from 'node:net';
import { connect as connectSecurely } from 'node:tls';
import { AbstractConnector, Redis, type RedisOptions } from 'ioredis';

/** The longest that a call blocks, in seconds. */
export const LONGEST_BLOCK = 2;
const SILENCE = 8000;
export const RETRY_DELAY = 200;

/** The server that holds the keys of a queue. */
export interface QueueServer {
  readonly login: Pick<RedisOptions, 'username' | 'password' | 'db' | 'tls'>;
  /** Called before each connection, for the primary that holds the keys. After a rejection it is called again. */
  locate(): Promise<{ host: string; port: number }>;
  /** Called for each error that the server replies. Says whether to connect again and repeat the call. */
  isPassing(error: Error): boolean;
}

/**
 * A client for BullMQ that follows a queue from server to server. All keys of a queue share a slot, so one plain connection
 * serves on a cluster too. Calls wait through an outage, and are sent again after it.
 */
export function queueClient(server: QueueServer): Redis {
  const { login } = server;

  class FollowingConnector extends AbstractConnector {
    constructor() {
      super(0);
    }

    async connect(): Promise<Socket> {
      Reflect.set(this, 'connecting', true);
      const owner = await server.locate().catch(() => undefined);
      if (!Reflect.get(this, 'connecting')) throw new Error('Connection is closed.');
      // The driver tries again after a socket that is dead, but not after an error.
      if (!owner) return new Socket().destroy();
      return (this.stream = login.tls ? connectSecurely({ ...owner, ...login.tls }) : connect(owner));
    }
  }

  const options: RedisOptions = {
    ...login,
    Connector: FollowingConnector,
    socketTimeout: SILENCE,
    maxRetriesPerRequest: null,
    retryStrategy: () => RETRY_DELAY,
    reconnectOnError: (error) => server.isPassing(error) && 2,
  };
  // A failure shows in the calls that wait too long.
  return new Redis(options).on('error', () => {});
}
