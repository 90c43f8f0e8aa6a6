import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MongoClient } from 'mongodb';
import { findProgram } from './install.ts';
import { type MongoServer, startMongo } from './mongo.ts';
import { freePort, HOST, Server } from './server.ts';

export interface MongoCluster {
  /** With no database. */
  uri: string;
  stop(): Promise<void>;
}

export interface MongoReplicaSet extends MongoCluster {
  /** As `addShard` and `--configdb` take it. */
  seeds: string;
  /** Makes the primary hand over to another member, and waits until that one takes writes. */
  stepDown(): Promise<void>;
}

async function tell(server: MongoServer, command: object) {
  const client = new MongoClient(server.uri, { directConnection: true });
  try {
    return await client.db('admin').command(command);
  } finally {
    await client.close();
  }
}

async function primaryAmong(members: MongoServer[]): Promise<MongoServer> {
  for (;;) {
    for (const member of members) if ((await tell(member, { hello: 1 })).isWritablePrimary) return member;
    await sleep(50);
  }
}

async function stopAll(servers: { stop(): Promise<void> }[]): Promise<void> {
  await Promise.all(servers.map((server) => server.stop()));
}

/** Its members hold no election unless they are told to, however busy the machine is. */
export async function startMongoReplicaSet(name: string, size: number, args: string[] = []): Promise<MongoReplicaSet> {
  const start = () => startMongo({ args: [`--replSet=${name}`, '--oplogSize=100', ...args] });
  const servers = await Promise.all(Array.from({ length: size }, start));
  const hosts = servers.map(({ host, port }) => `${host}:${port}`);
  const members = hosts.map((host, _id) => ({ _id, host }));
  const settings = { electionTimeoutMillis: 600_000, heartbeatIntervalMillis: 200 };
  await tell(servers[0], { replSetInitiate: { _id: name, members, settings } });
  // It is refused until a majority has the configuration.
  const stepUp = () => tell(servers[0], { replSetStepUp: 1 }).catch(() => sleep(100));
  while (!(await tell(servers[0], { hello: 1 })).isWritablePrimary) await stepUp();
  return {
    uri: `mongodb://${hosts.join(',')}/?replicaSet=${name}`,
    seeds: `${name}/${hosts.join(',')}`,
    async stepDown() {
      const primary = await primaryAmong(servers);
      await tell(primary, { replSetStepDown: 120, secondaryCatchUpPeriodSecs: 60 });
      await primaryAmong(servers.filter((server) => server !== primary));
      await tell(primary, { replSetFreeze: 0 });
    },
    stop: () => stopAll(servers),
  };
}

/** A router over the shards `config` and `second`. The first is also the config server, which takes MongoDB 8. */
export async function startShardedMongo(): Promise<MongoCluster> {
  const program = join(dirname(await findProgram('mongod', 'SPACEUNIT_MONGOD', 'mongodb')), 'mongos');
  const [config, second] = await Promise.all([
    startMongoReplicaSet('config', 1, ['--configsvr']),
    startMongoReplicaSet('second', 1, ['--shardsvr']),
  ]);
  const port = await freePort();
  const server = await new Server('mongos', port, () => ({
    program,
    args: [`--configdb=${config.seeds}`, `--bind_ip=${HOST}`, `--port=${port}`, '--nounixsocket', '--quiet'],
    ready: /Waiting for connections/,
  })).start();
  const router = Object.assign(server, { uri: `mongodb://${HOST}:${port}` });
  await tell(router, { transitionFromDedicatedConfigServer: 1 });
  await tell(router, { addShard: second.seeds, name: 'second' });
  return { uri: router.uri, stop: () => stopAll([router, config, second]) };
}
