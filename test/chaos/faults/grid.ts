import { setTimeout as sleep } from 'node:timers/promises';
import { killAheadOfReplica } from '../../grid/lagging-replica.js';

/** Strikes a partition's primary launcher, times the take-over, and brings the launcher back as a backup. */
const depose = (rig, strike, mend) => async (random) => {
  const launchers = rig.partitions[random.between(0, rig.partitions.length)];
  const { primary, backup } = await rig.until('a partition has one primary', async () => {
    const modes = await Promise.all(launchers.map((launcher) => launcher.call('mode')));
    const pair = { primary: launchers[modes.indexOf('primary')], backup: launchers[modes.indexOf('backup')] };
    return pair.primary && pair.backup && pair;
  });
  const struckAt = performance.now();
  await strike(primary);
  await rig.until('the backup takes over', async () => (await backup.call('mode')) === 'primary');
  rig.takeOvers.push(performance.now() - struckAt);
  await sleep(random.between(0, 1000));
  await mend(primary);
};

/** They have one target, and so never overlap: a take-over is timed while the grid answers. */
export default function faultsOfGrid(rig) {
  if (!rig.cluster) return [];
  const faults = {
    'kill a primary launcher': depose(
      rig,
      (launcher) => launcher.kill(),
      (launcher) => launcher.restart(),
    ),
    'freeze a primary launcher': depose(
      rig,
      (launcher) => launcher.freeze(),
      (launcher) => launcher.thaw(),
    ),
    async 'kill a Valkey primary whose replica lags'() {
      await (await killAheadOfReplica(rig.cluster)).restart();
      await rig.cluster.healthy();
    },
  };
  return Object.entries(faults).map(([name, inflict]) => ({ name, target: 'grid', inflict }));
}
