import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { SQLQuery } from 'spaceunit';
import { expectRejection, idsOf, item } from '../support/spaces.js';
import { useGrid } from './rig.ts';

describe('The keys of a space on a grid', () => {
  const rig = useGrid();

  it('open in format 1, with their values, indexes and parked entries', async () => {
    // Each line is a command, and each character one byte.
    for (const line of readFileSync(new URL('format-1.jsonl', import.meta.url), 'utf8').match(/.+/g)) {
      const [command, ...rest] = JSON.parse(line);
      await rig.server.command(command, ...rest.map((text) => Buffer.from(text, 'latin1')));
    }
    rig.name = 'format-1';
    const { clustered, gigaSpace, space } = await rig.serve();
    await rig.serve({ instance: 2 });
    expect(space.partitions).to.equal(2);

    const ranked = await clustered.readMultiple(new SQLQuery('Item', 'rank > ? ORDER BY rank', -3));
    expect(idsOf(ranked)).to.eql([2, 2n ** 60n, 1]);
    expect(await clustered.read(new SQLQuery('Item', 'code = ?', 'é'))).to.eql(item(2, { rank: -2.5, code: 'é' }));
    const { properties } = await clustered.readById('Item', 2n ** 60n);
    expect(properties).to.deep.include({ at: new Date(5), bytes: Buffer.from('ab'), left: { n: 1.5 } });
    expect(properties.right).to.equal(properties.left);
    await expectRejection(clustered.write(item(6, { code: 'c' })), Error, /has the same code/);

    const container = await rig.archive(gigaSpace, () => {}, { template: item(4) });
    const [{ entry, error, attempts }] = await container.parked();
    expect([entry, error.message, attempts]).to.eql([item(4, { rank: 0, code: 'd', bad: true }), 'too bad', 3]);
  });
});
