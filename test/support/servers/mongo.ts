import { MongoClient } from 'mongodb';
import { findProgram } from './install.ts';
import { freePort, HOST, Server } from './server.ts';

export interface MongoServer extends Server {
  /** With the login, if there is one, and no database. */
  uri: string;
}

/** A standalone mongod. With `login`, it admits that user only. A write with `w: 1, journal: true` survives `kill()`. */
export async function startMongo(
  options: { login?: { username: string; password: string }; args?: string[] } = {},
): Promise<MongoServer> {
  const { login, args = [] } = options;
  const program = await findProgram('mongod', 'SPACEUNIT_MONGOD', 'mongodb');
  const port = await freePort();
  const server = await new Server('mongo', port, (folder) => ({
    program,
    args: [
      `--dbpath=${folder}`,
      `--bind_ip=${HOST}`,
      `--port=${port}`,
      '--nounixsocket',
      '--wiredTigerCacheSizeGB=1',
      '--quiet',
      ...(login ? ['--auth'] : []),
      ...args,
    ],
    ready: /Waiting for connections/,
  })).start();
  if (!login) return Object.assign(server, { uri: `mongodb://${HOST}:${port}` });

  // A server with no users lets a local client create the first.
  const client = new MongoClient(`mongodb://${HOST}:${port}`);
  const user = { createUser: login.username, pwd: login.password, roles: ['root'], writeConcern: { j: true } };
  await client
    .db('admin')
    .command(user)
    .finally(() => client.close());
  const credentials = [login.username, login.password].map(encodeURIComponent).join(':');
  return Object.assign(server, { uri: `mongodb://${credentials}@${HOST}:${port}` });
}
