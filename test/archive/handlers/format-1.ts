import { expect } from 'chai';
import { SpaceDocument } from 'spaceunit';

/** The samples hold the events 1 and 2, keyed by `id`, and the tweet "a", keyed by `Id`. They were stamped in 2100. */
export async function continuesFormat1(handler, read: (table: string) => Promise<object[]>): Promise<void> {
  await handler.archive([
    new SpaceDocument('Event', { id: 1, v: 2 }),
    new SpaceDocument('Event', { id: 3, v: 2 }),
    new SpaceDocument('Tweet', { Id: 'a', Text: 'new' }),
  ]);
  expect(await read('Event')).to.have.deep.members([
    { id: 1, v: 2 },
    { id: 2, v: 1 },
    { id: 3, v: 2 },
  ]);
  expect(await read('Tweet')).to.deep.equal([{ Id: 'a', Text: 'new' }]);
}
