import { setTimeout as sleep } from 'node:timers/promises';

/** SIGKILL, and a restart on the same data after up to a second. */
export default (rig) =>
  Object.entries(rig.processes).map(([target, server]) => ({
    name: `kill ${target}`,
    target,
    async inflict(random) {
      await server.kill();
      await sleep(random.between(0, 1000));
      await server.restart();
    },
  }));
