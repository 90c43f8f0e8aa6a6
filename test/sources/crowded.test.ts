import { expect } from 'chai';
import { feed } from '#dist/sources/feeder.js';
import { useScarceMemory } from '../support/memory.ts';
import { closeSpaces, openSpace } from '../support/spaces.js';

describe('A feed into a full space', () => {
  const scarce = useScarceMemory();
  afterEach(closeSpaces);

  it('skips no record while other waiting writes have taken the memory for waiting', async () => {
    const { gigaSpace } = await openSpace({ capacity: 1 });
    scarce.leave('waitingWrites', 0);
    const ids = [1, 2, 3];
    async function* batches() {
      yield ids.map((id) => ({ position: id, data: { id } }));
    }
    const errors = [];
    const settle = (attempts) => void errors.push(...attempts.map(({ error }) => error));
    const fed = feed({ batches }, { gigaSpace, typeName: 'Item', settle }, new AbortController().signal);
    for (const id of ids) expect((await gigaSpace.take('Item', { timeout: 10_000 })).getProperty('id')).to.equal(id);
    await fed;
    expect(errors).to.eql([undefined, undefined, undefined]);
  });
});
