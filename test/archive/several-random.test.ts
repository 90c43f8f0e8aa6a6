import { expect } from 'chai';
import fc from 'fast-check';
import { job, range, useRig } from '../events/rig.ts';
import { describeEachStore } from '../support/spaces.ts';
import { archiveOf, archiving, ledgerOf } from './several-rig.ts';

const NAMES = ['a', 'b', 'c'];
const archive = fc.constantFrom(...NAMES);
const steps = fc.array(
  fc.oneof(
    { weight: 6, arbitrary: fc.record({ write: fc.uniqueArray(fc.nat(30), { minLength: 1 }) }) },
    { weight: 2, arbitrary: fc.record({ archive, isDown: fc.boolean() }) },
    { weight: 2, arbitrary: fc.record({ archive, refused: fc.nat(9) }) },
    fc.constant({ replay: true }),
    fc.constant({ restart: true }),
  ),
  { minLength: 120, maxLength: 120 },
);

describeEachStore('Several archives under random updates, outages, rejections and restarts', (open) => {
  const rig = useRig(open);

  for (const [seed, useFifoGrouping] of [false, true].entries()) {
    it(`all end with the newest version of each entry${useFifoGrouping ? ', in FIFO groups' : ''}`, async () => {
      const archives = Object.fromEntries(NAMES.map((name) => [name, archiveOf()]));
      const options = { useFifoGrouping, concurrentConsumers: 2, batchSize: 4, recoveryInterval: 5 };
      const container = await rig.start(...archiving(archives, options));
      const newest = new Map();
      for (const [n, step] of fc.sample(steps, { seed, numRuns: 1 })[0].entries()) {
        for (const id of step.write ?? []) newest.set(id, n);
        if (step.write)
          await rig.gigaSpace.writeMultiple(
            step.write.map((id) => job(id, { n, group: id % 7 })),
            { timeout: 60_000 },
          );
        if ('isDown' in step) archives[step.archive].isDown = step.isDown;
        if ('refused' in step) archives[step.archive].refuses = ({ id }) => id % 10 === step.refused;
        if (step.replay) await container.replay();
        if (step.restart) await container.stop().then(() => container.start());
        for (const _ of range(3)) await new Promise(setImmediate);
      }
      for (const one of Object.values(archives)) Object.assign(one, { isDown: false, refuses: () => false });
      do await container.idle();
      while ((await container.replay()) > 0);
      await container.idle();

      for (const { stored } of Object.values(archives)) {
        const kept = new Map(stored.toSorted((a, b) => a.n - b.n).map(({ id, n }) => [id, n]));
        expect(kept).to.eql(newest);
      }
      const { written, archived, replaced, ...rest } = await ledgerOf(rig.gigaSpace.space);
      expect([archived + replaced, rest]).to.eql([written, {}]);
    });
  }
});
