// `node stores.js write|read FOLDER GRID_URL NAME...` fills, or checks, a data directory, a grid and a cold table.
import assert from 'node:assert/strict';
import { DateRollover, EmbeddedSpace, GigaSpace, SpaceDocument, SqlDataSource } from 'spaceunit';

const [action, folder, grid, ...names] = process.argv.slice(2);

/** JSON has no form for most of these, so they are stored in V8's. */
function richProperties() {
  const shared = { n: 1.5 };
  const loop = [];
  loop.push(loop);
  return {
    id: 2n ** 70n,
    day: 101,
    at: new Date(5),
    bytes: Buffer.from([0, 255]),
    views: [new Uint8Array([1]), new Float64Array([-0, NaN]), new BigInt64Array([-1n])],
    map: new Map([[1n, new Set([new Date(-1), shared])]]),
    texts: ['é', '😀', '\ud800\0'],
    numbers: [-0, NaN, -Infinity, 2 ** 31, -(2n ** 64n)],
    empty: [null, undefined],
    left: shared,
    right: shared,
    loop,
  };
}

const samples = () => [richProperties(), { id: 'plain', day: 101, tags: ['a', { n: 1.5 }] }];
const entries = () => samples().map((properties) => new SpaceDocument('Sample', properties));

function check(found) {
  const read = samples().map(({ id }) => ({ ...found.find(({ properties }) => properties.id === id)?.properties }));
  assert.deepEqual(read, samples());
  assert.equal(read[0].left, read[0].right);
  return found.length;
}

async function withSpace(options, use) {
  const space = new EmbeddedSpace(options);
  await space.open();
  return use(new GigaSpace({ space })).finally(() => space.destroy());
}

async function direct(gigaSpace) {
  if (action === 'read') return check(await gigaSpace.readMultiple('Sample'));
  return (await gigaSpace.writeMultiple(entries())).length;
}

/** The space is new and in memory, so all that a query finds comes from the table. */
async function cold(gigaSpace, name) {
  const dataSource = new SqlDataSource({ url: `sqlite:${folder}/${name}.db` });
  const rollover = new DateRollover({ gigaSpace, dataSource, typeName: 'Sample', dateProperty: 'day' });
  try {
    if (action === 'read') return check(await rollover.readMultiple('Sample'));
    await gigaSpace.writeMultiple(entries());
    return (await rollover.roll(101)).entries;
  } finally {
    await rollover.stop();
    await dataSource.destroy();
  }
}

const counts = {};
for (const name of names) {
  counts[name] = {
    disk: await withSpace({ name, dataDir: `${folder}/${name}` }, direct),
    grid: await withSpace({ name, grid }, direct),
    cold: await withSpace({ name }, (gigaSpace) => cold(gigaSpace, name)),
  };
}
console.log(JSON.stringify(counts));
