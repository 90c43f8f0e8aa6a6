import { expect } from 'chai';
import { EntryRejectedError } from 'spaceunit';
import { idOf, job, range, until, useRig } from '../events/rig.ts';
import { describeEachStore } from '../support/spaces.js';

const NONE = {
  waiting: 0,
  inFlight: 0,
  parked: 0,
  archived: 0,
  taken: 0,
  replaced: 0,
  expired: 0,
  discarded: 0,
  letGo: 0,
};

describeEachStore('The ledger', (open) => {
  const rig = useRig(open);
  const expectJobs = async (figures) =>
    expect(await rig.gigaSpace.space.ledger()).to.deep.equal([{ typeName: 'Job', ...NONE, ...figures }]);
  const rejecting = (isBad) => (_ids, _context, entries) => {
    const rejections = entries.filter(isBad).map((entry) => ({ entry, error: new Error('bad') }));
    if (rejections.length > 0) throw new EntryRejectedError('bad', { rejections });
  };

  it('counts what is committed, and names the way in which each version leaves', async () => {
    const { gigaSpace, transactionManager } = rig;
    await rig.write([1, 2, 3, 4, 1]);
    await gigaSpace.write(job(5), { lease: 1 });
    await gigaSpace.takeById('Job', 2);
    await gigaSpace.write(job(3), { mode: 'write-only' }).catch(() => {});
    await until(async () => !(await gigaSpace.readById('Job', 5)));
    const transaction = transactionManager.begin();
    await transaction.run(() => gigaSpace.takeById('Job', 3).then(() => rig.write([6])));
    await expectJobs({ written: 6, waiting: 2, inFlight: 1, taken: 1, replaced: 1, expired: 1 });
    await transaction.rollback();
    await expectJobs({ written: 6, waiting: 3, taken: 1, replaced: 1, expired: 1 });
  });

  it('calls archived only what the handler stored, and the rest let go', async () => {
    await rig.write(range(5));
    const { container } = await rig.archive(
      rejecting((entry) => idOf(entry) < 2),
      { exceptionHandler() {} },
    );
    await container.idle();
    await expectJobs({ written: 5, archived: 3, letGo: 2 });
    expect(container.stats()).to.include({ archived: 3, letGo: 2 });
  });

  it('keeps a parked entry beyond its lease, and delivers it when it is replayed', async () => {
    let isBad = true;
    const { container, stored } = await rig.archive(
      rejecting(() => isBad),
      { maxAttempts: 1 },
    );
    const { expiresAt } = await rig.gigaSpace.write(job(1), { lease: 1500 });
    await until(() => Date.now() > expiresAt + 150);
    await expectJobs({ written: 1, parked: 1 });
    isBad = false;
    expect(await container.replay()).to.equal(1);
    await container.idle();
    expect(stored).to.deep.equal([1]);
    await expectJobs({ written: 1, archived: 1 });
  });

  it('leaves a newer version alone when a parked one is discarded or replayed', async () => {
    await rig.write([1, 2], (id) => ({ group: id }));
    const { container } = await rig.archive(
      rejecting(() => true),
      { maxAttempts: 1 },
    );
    await container.idle();
    await container.stop();
    await rig.write([1, 2], () => ({ newer: true }));
    expect([await container.discard(1), await container.replay(2)]).to.deep.equal([1, 0]);
    expect(await rig.gigaSpace.count(job(undefined, { newer: true }))).to.equal(2);
    await expectJobs({ written: 4, waiting: 2, discarded: 1, replaced: 1 });
  });
});
