import { setTimeout as sleep } from 'node:timers/promises';

/** SIGSTOP, then SIGCONT. Most outlast the transaction timeout, and some the handlers' request timeout too. */
export default (rig) =>
  Object.entries(rig.processes).map(([target, server]) => ({
    name: `freeze ${target}`,
    target,
    async inflict(random) {
      const timeout = rig.txTimeout * 1000;
      const lengths = [timeout / 4, timeout + 300, timeout + 1500, 11_000];
      server.freeze();
      await sleep(lengths[random.between(0, lengths.length)]);
      server.thaw();
    },
  }));
