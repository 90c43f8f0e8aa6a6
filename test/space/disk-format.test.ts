import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect } from 'chai';
import fc from 'fast-check';
import { range, until } from '../events/rig.ts';
import { program, sizeOf } from '../support/durable.ts';
import { closeSpaces, idsOf, item, openSpace, temporaryFolder } from '../support/spaces.js';

const types = [{ typeName: 'Item', idProperty: 'id', fifo: 'all' }];
const propertiesOf = async (gigaSpace) => (await gigaSpace.readMultiple('Item')).map(({ properties }) => properties);

describe('The batches of a data directory', () => {
  afterEach(closeSpaces);

  it('hold the same entries in the same order after any writes, updates, takes and restarts', async () => {
    const values = ['plain', 'a\nb\r\n', '\x7f', '",\x7f,"', 'é😀\ud800', new Date(1), [[1], ['2']], 'x'.repeat(900)];
    const moves = fc.record({
      kind: fc.constantFrom('write', 'write', 'write', 'large', 'take', 'take', 'both', 'restart'),
      from: fc.nat(6000),
      count: fc.noBias(fc.integer({ min: 1, max: 3000 })),
      stride: fc.constantFrom(1, 1, 2, 7),
    });
    const options = { dataDir: temporaryFolder(), types };
    const model = new Map();
    let { space, gigaSpace } = await openSpace(options);
    const write = (ids, valueOf) => {
      for (const id of ids) model.set(id, { id, value: valueOf(id) });
      return gigaSpace.writeMultiple(ids.map((id) => item(id, model.get(id))));
    };
    const take = (ids) => {
      for (const id of ids) model.delete(id);
      return gigaSpace.takeByIds('Item', ids);
    };
    const script = [...fc.sample(moves, { seed: 3, numRuns: 40 }), { kind: 'restart' }];
    for (const [turn, { kind, from, count, stride }] of script.entries()) {
      const ids = range(count ?? 0).map((at) => from + at * stride);
      const valueOf = (id) => values[(turn + Math.floor(id / 150)) % values.length];
      if (kind === 'write') await write(ids, valueOf);
      else if (kind === 'large') await write(ids.slice(0, 5), (id) => '€'.repeat(60_000 * (1 + (id % 5))));
      else if (kind === 'take') await take(ids);
      else if (kind === 'both') await Promise.all([write(ids, valueOf), take(ids.slice(1))]);
      else {
        const { bytes } = space.diskUse;
        await space.destroy();
        ({ space, gigaSpace } = await openSpace(options));
        expect(await propertiesOf(gigaSpace)).to.deep.equal([...model.values()]);
        expect(space.diskUse.bytes).to.equal(bytes);
      }
    }
  });

  it('give back the room of removed entries that lie between others, which can still be changed', async () => {
    const options = { dataDir: temporaryFolder(), types };
    const before = await openSpace(options);
    const text = 'x'.repeat(2000);
    await before.gigaSpace.writeMultiple(range(6000).map((id) => item(id, { text })));
    const full = sizeOf(options.dataDir);
    await before.gigaSpace.takeByIds(
      'Item',
      range(6000).filter((id) => id % 100 !== 50),
    );
    await until(() => sizeOf(options.dataDir) < full / 5);
    await before.gigaSpace.takeById('Item', 150);
    await before.gigaSpace.write(item(250, { text: 'new' }));
    await before.space.destroy();

    const left = range(60).map((at) => ({ id: 100 * at + 50, text: at === 2 ? 'new' : text }));
    expect(await propertiesOf((await openSpace(options)).gigaSpace)).to.deep.equal(left.toSpliced(1, 1));
  });

  it('are made from a large file of format 1, also if the first attempt is killed', async () => {
    const dataDir = temporaryFolder();
    const file = join(dataDir, 'test.space');
    cpSync(new URL('format-1', import.meta.url), dataDir, { recursive: true });
    const database = new DatabaseSync(file);
    database.exec(`
      WITH RECURSIVE numbers(n) AS (SELECT 10 UNION ALL SELECT n + 1 FROM numbers WHERE n < 20009)
      INSERT INTO entries SELECT 3 * n, json_array('Plain', n, 1, null, json('false'),
        json_object('id', n, 'text', printf('%.*c', iif(n % 5000, 800, 500000), 'x')), json_array()) FROM numbers`);
    database.close();

    const child = spawn(process.execPath, program(dataDir, 'setInterval(() => {}, 1000);'), { stdio: 'inherit' });
    const exited = once(child, 'exit');
    try {
      await until(() => statSync(`${file}-wal`, { throwIfNoEntry: false })?.size > 2 ** 20);
    } finally {
      child.kill('SIGKILL');
    }
    await exited;

    const { gigaSpace, space } = await openSpace({ dataDir, types: [{ typeName: 'Plain', fifo: 'all' }] });
    const read = await gigaSpace.readMultiple('Plain');
    expect(idsOf(read)).to.deep.equal([1, ...range(20_000).map((at) => at + 10)]);
    expect(read.slice(1).every(({ properties: { id, text } }) => text.length === (id % 5000 ? 800 : 500_000))).to.equal(
      true,
    );
    expect((await space.ledger())[0]).to.include({ typeName: 'Item', waiting: 1, parked: 1 });
  });
});
