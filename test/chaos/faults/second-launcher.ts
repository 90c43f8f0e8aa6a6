import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

/** What an operator may start by mistake. The audit shows whether that has stopped write-behind or taken entries. */
export default function secondLaunchers(rig) {
  if (!rig.cluster) return [];
  const faults = {
    // It may be let in or refused.
    async 'start and kill a launcher that is read-only'(instance, random) {
      const launcher = await rig.startLauncher(instance, { usage: 'read-only' }).catch(assertNamesSpace);
      await sleep(random.between(500, 2000));
      await launcher?.stop();
    },

    async 'start another unit with the same space name'(instance) {
      const launcher = await rig.startLauncher(instance, {}, '../other-unit').catch(assertNamesSpace);
      await launcher?.stop();
      assert.equal(launcher, undefined, 'Another unit was let into the space');
    },
  };
  return Object.entries(faults).map(([name, strike]) => ({
    name,
    target: 'grid',
    inflict: (random) => strike(random.between(1, rig.partitions.length + 1), random),
  }));
}

function assertNamesSpace({ message }) {
  assert.match(message, /space "chaos"/);
}
