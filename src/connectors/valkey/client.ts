// Makes every client. It is imported on first use, so that a program without a grid does not load the driver.
import { connect, isIP, Socket } from 'node:net';
import { checkServerIdentity, type ConnectionOptions, connect as connectSecurely } from 'node:tls';
import { AbstractConnector, Redis, type RedisOptions } from 'ioredis';
import type { Endpoint, GridAddress } from './address.js';
import { isTransient } from './faults.js';

export type Client = Redis;

/** The longest that a call of a following client blocks, in seconds. */
export const LONGEST_BLOCK = 2;
export const RETRY_DELAY = 200;
/** A server that is silent for this long is given up, and the owner of the key is looked for again. */
const SILENCE = 4000;

/** Hosted servers and proxies go by the name in the handshake, which Node.js sends only when told to. It may not be an address. */
function secured({ host, port, name = host }: Endpoint, tls: ConnectionOptions): ConnectionOptions {
  return {
    ...tls,
    host,
    port,
    servername: [host, name].find((one) => !isIP(one)),
    checkServerIdentity: (_, certificate) =>
      checkServerIdentity(name, certificate) && checkServerIdentity(host, certificate),
  };
}

/** One connection to one server. It never reconnects, since the driver's own retries would apply a command twice. */
export async function dial(endpoint: Endpoint, { username, password, db, tls }: GridAddress['login']): Promise<Client> {
  const client = new Redis({
    host: endpoint.host,
    port: endpoint.port,
    tls: tls && secured(endpoint, tls),
    lazyConnect: true,
    connectTimeout: SILENCE,
    commandTimeout: SILENCE,
    disconnectTimeout: 0,
    retryStrategy: () => null,
    enableOfflineQueue: false,
    enableReadyCheck: false,
    // It would be sent ahead of the login.
    disableClientInfo: true,
  });
  // The driver says why it cannot connect only in an event, and carries on after a login that failed.
  let reason: unknown;
  client.on('error', (error) => (reason ??= error));
  try {
    await client.connect();
    if (password) await client.call('AUTH', username ? [username, password] : [password]);
    if (db !== 0) await client.select(db);
    return client;
  } catch (error) {
    client.disconnect();
    throw reason ?? error;
  }
}

/**
 * A client for BullMQ that follows a queue to whichever server `locate` names. All keys of a queue share a slot, so one
 * plain connection serves on a cluster too. Calls wait through an outage, and are sent again after it.
 */
export function followingClient(login: GridAddress['login'], locate: () => Promise<Endpoint>): Client {
  class FollowingConnector extends AbstractConnector {
    constructor() {
      super(0);
    }

    async connect(): Promise<Socket> {
      Reflect.set(this, 'connecting', true);
      const owner = await locate().catch(() => undefined);
      if (!Reflect.get(this, 'connecting')) throw new Error('Connection is closed.');
      // The driver tries again after a socket that is dead, but not after an error.
      if (!owner) return new Socket().destroy();
      return (this.stream = login.tls ? connectSecurely(secured(owner, login.tls)) : connect(owner.port, owner.host));
    }
  }

  const options: RedisOptions = {
    ...login,
    Connector: FollowingConnector,
    socketTimeout: 2 * SILENCE,
    maxRetriesPerRequest: null,
    retryStrategy: () => RETRY_DELAY,
    reconnectOnError: (error) => isTransient(error) && 2,
  };
  // A failure shows in the calls that wait too long.
  return new Redis(options).on('error', () => {});
}
