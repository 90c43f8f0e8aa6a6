import { connect, Socket } from 'node:net';
import { connect as connectSecurely } from 'node:tls';
import { AbstractConnector, Redis, type RedisOptions } from 'ioredis';
import { isPassing, type Servers } from '../../space/valkey/servers.js';
import type { Endpoint } from '../../space/valkey/address.js';

/** The longest that a call blocks, in seconds. */
export const LONGEST_BLOCK = 2;
const SILENCE = 8000;
const RETRY_DELAY = 200;

export async function ownerOf(key: string, servers: Servers): Promise<Endpoint> {
  const probe = await servers.connect(key);
  probe.disconnect();
  return { host: probe.options.host!, port: probe.options.port! };
}

/**
 * A client for BullMQ that follows one key to its server. All keys of a task grid share a slot, so one plain connection
 * serves on a cluster too. Calls wait through an outage, and are sent again after it.
 */
export function clientFor(key: string, servers: Servers): Redis {
  const { login } = servers.address;

  class FollowingConnector extends AbstractConnector {
    constructor() {
      super(0);
    }

    async connect(): Promise<Socket> {
      Reflect.set(this, 'connecting', true);
      const owner = await ownerOf(key, servers).catch(() => undefined);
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
    reconnectOnError: (error) => isPassing(error) && 2,
  };
  // A failure shows in the calls that wait too long.
  return new Redis(options).on('error', () => {});
}
