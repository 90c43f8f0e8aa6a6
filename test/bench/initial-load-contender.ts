import assert from 'node:assert/strict';
import pg from 'pg';
import { PersistentSpace, SqlDataSource } from 'spaceunit';
import { rateOf, report } from './harness.js';

const FETCH_SIZE = 1000;
const SAMPLES = 10;

const liveMiB = () => (globalThis.gc(), process.memoryUsage().heapUsed / 2 ** 20);

async function bare(name, url, rows) {
  if (name === 'tuned') pg.types.setTypeParser(pg.types.builtins.TIMESTAMPTZ, (text) => new Date(text));
  const entries = new Map();
  const client = new pg.Client(url);
  await client.connect();
  await client.query(`begin; declare entries no scroll cursor for select * from person where id + 0 <= ${rows}`);
  const fetch = () => client.query(`fetch ${FETCH_SIZE} from entries`);
  for (let batch = await fetch(); batch.rows.length > 0;) {
    const next = fetch();
    for (const row of batch.rows) entries.set(row.id, row);
    batch = await next;
  }
  await client.end();
  return entries;
}

function sourceOf(url, rows) {
  return new SqlDataSource({ url, mappings: [{ type: 'Person', table: 'person', where: `id + 0 <= ${rows}` }] });
}

async function load(dataSource) {
  const space = new PersistentSpace({ name: 'people', dataSource, fetchSize: FETCH_SIZE });
  await space.open();
  return space;
}

async function speed(name, url, rows) {
  const source = sourceOf(url, rows);
  // The bare driver's modules are loaded already, too.
  await source.use(async () => {});
  const rowsPerSecond = await rateOf(rows, async () => {
    assert.equal((await (name === 'spaceunit' ? load(source) : bare(name, url, rows))).size, rows);
  });
  return { rowsPerSecond };
}

async function memory(_name, url, rows) {
  const source = sourceOf(url, rows);
  await source.use(async () => {});
  const samples = [];
  async function* initialLoad(context) {
    let seen = 0;
    for await (const batch of source.initialLoad(context)[0]) {
      yield batch;
      seen += batch.length;
      if (seen >= ((samples.length + 1) * rows) / SAMPLES) samples.push({ seen, live: liveMiB() });
    }
  }
  const before = liveMiB();
  const space = await load({ initialLoad });
  const entries = liveMiB() - before;
  assert.equal(space.size, rows);
  return {
    entries,
    beyondEntries: Math.max(...samples.map(({ seen, live }) => live - before - (entries * seen) / rows)),
  };
}

await report((name, url, rows, what) => ({ speed, memory })[what](name, url, rows));
