import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from './launching.ts';

/** Kills the busiest primary of a cluster while its replica lags, and returns it once the replica has its place. */
export async function killAheadOfReplica(cluster) {
  const shards = await Promise.all([0, 1, 2].map((third) => cluster.shard(third)));
  const sizes = await Promise.all(shards.map(({ primary }) => primary.command('DBSIZE')));
  const { primary, replica } = shards[sizes.indexOf(Math.max(...sizes))];
  const offset = async () => (await primary.command('ROLE'))[1];
  const [tag] = /\{.*?\}/.exec((await primary.command('KEYS', '*{*}*'))[0]);

  // What a frozen replica's socket can hold still reaches it, so the link is filled first.
  replica.freeze();
  await primary.command('SET', `ballast${tag}`, Buffer.alloc(32 * 2 ** 20));
  const lagFrom = await offset();
  await eventually(async () => (await offset()) > lagFrom);
  await sleep(500);
  await primary.kill();
  replica.thaw();
  await eventually(async () => (await replica.command('ROLE'))[0] === 'master');
  assert.deepEqual(await replica.command('KEYS', 'ballast*'), [], 'The replica did not lag');
  return primary;
}
