import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Leaves the node its place in the cluster. */
const deleteData = ({ folder }) =>
  Promise.all(['appendonlydir', 'dump.rdb'].map((name) => rm(join(folder, name), { recursive: true, force: true })));

/** One of the partitions, from 0, and the primary and the replica that have it. */
async function choose({ cluster, partitions }, random) {
  const partition = random.between(0, partitions.length);
  for (const third of [0, 1, 2]) {
    const shard = await cluster.shard(third);
    const keys = await shard.primary.command('KEYS', `spaceunit:1:{chaos:${partition + 1}:*}:state`);
    if (keys.length > 0) return { partition, ...shard };
  }
  throw new Error(`No server has partition ${partition + 1}`);
}

export default function restartsOfValkey(rig) {
  if (!rig.cluster) return [];
  const faults = {
    // Some pauses are too short for a fail-over, so that the file is all there is.
    async 'restart a Valkey primary with its data'({ primary }, random) {
      await primary.kill();
      await sleep(random.chance(0.5) ? 0 : random.between(0, 4000));
      await primary.restart();
    },

    async 'restart a Valkey primary and its replica with their data'({ primary, replica }, random) {
      await Promise.all([primary.kill(), replica.kill()]);
      await sleep(random.between(0, 1000));
      await Promise.all([primary.restart(), replica.restart()]);
    },

    // Under load. Had it come back before the fail-over, its replica would have copied its emptiness.
    async 'restart a Valkey primary without its data, once its replica has taken over'({ primary, replica }) {
      await primary.kill();
      await deleteData(primary);
      await rig.until('the replica takes over', async () => (await replica.command('ROLE'))[0] === 'master');
      await primary.restart();
    },

    // What only these two have is lost, whatever a unit does. So they have nothing then but copies of rows and parked
    // poison, which is noted. The unit has to notice by itself, load again, and go on forwarding and writing behind.
    async 'restart a Valkey primary and its replica without their data, when all is stored'(shard) {
      const nodes = [shard.primary, shard.replica];
      rig.load.paused = true;
      await rig.until('the writers rest', () => rig.load.sending === 0);
      rig.wiped.push((await rig.settled())[shard.partition]);
      await Promise.all(nodes.map((node) => node.kill()));
      await Promise.all(nodes.map(deleteData));
      rig.load.paused = false;
      await Promise.all(nodes.map((node) => node.restart()));
    },
  };
  return Object.entries(faults).map(([name, strike]) => ({
    name,
    target: 'grid',
    async inflict(random) {
      await strike(await choose(rig, random), random);
      await rig.cluster.healthy();
    },
  }));
}
