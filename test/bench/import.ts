// A file into MongoDB, from spawn to exit: the unit that `init` writes, with default settings and so with a data
// directory, against mongoimport with two workers. Both write with w: 1 and journal.
//
// Both read the same file of JSON Lines, whose tweets have their id as `_id`. Each first loads it into an empty
// collection, and then a file with the same ids and other values, for which mongoimport gets --mode=upsert. The
// documents are counted after every run. An untimed round warms the server and the file cache.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { MongoClient } from 'mongodb';
import { startMongo } from '../support/servers/index.js';
import { findProgram, run } from '../support/servers/install.js';
import { writeUnit } from '../support/unit.js';
import { medians, printFigures, printRatio, rateOf } from './harness.js';
import { scaled } from './load.js';
import { tweetOf } from './tweets.js';

const MAIN = fileURLToPath(import.meta.resolve('#dist/cli/main.js'));
const COUNT = scaled(200_000);
const cwd = writeUnit(undefined);

function writeTweets(file, Processed) {
  const lineOf = ({ Id, ...others }) => `${JSON.stringify({ _id: Id, ...others })}\n`;
  const lines = Array.from({ length: COUNT }, (_, serial) => lineOf(tweetOf(serial, Processed)));
  writeFileSync(join(cwd, file), lines.join(''));
}

const mongoimport = await findProgram('mongoimport', 'SPACEUNIT_MONGOIMPORT', 'mongo-tools');
const spaceunit = (...args) => run(process.execPath, [MAIN, ...args], { cwd });
await spaceunit('init', '.', '--archive', 'mongodb');
writeTweets('new.jsonl', false);
writeTweets('changed.jsonl', true);

const server = await startMongo();
const client = new MongoClient(server.uri);
const db = client.db('events');

const LOADERS = {
  mongoimport(file, mode) {
    const target = [`--uri=${server.uri}`, '--db=events', '--collection=Event', '--writeConcern={w: 1, j: true}'];
    return run(mongoimport, [...target, '--numInsertionWorkers=2', `--mode=${mode}`, '--quiet', file], { cwd });
  },
  spaceunit: (file) => spaceunit('run', '.', `--feed=Event=${file}`, '--exit-when-idle', `-Dmongo.uri=${server.uri}`),
};

async function measure(load) {
  await db.dropDatabase();
  await rm(join(cwd, '.spaceunit'), { recursive: true, force: true });
  async function timed(file, mode, Processed) {
    const rate = await rateOf(COUNT, () => load(file, mode));
    assert.equal(await db.collection('Event').countDocuments({ Processed }), COUNT);
    assert.equal(await db.collection('Event').estimatedDocumentCount(), COUNT);
    return rate;
  }
  return { new: await timed('new.jsonl', 'insert', false), changed: await timed('changed.jsonl', 'upsert', true) };
}

try {
  const contenders = Object.fromEntries(Object.entries(LOADERS).map(([name, load]) => [name, () => measure(load)]));
  for (const load of Object.values(LOADERS)) await db.dropDatabase().then(() => load('new.jsonl', 'insert'));
  const figures = await medians(contenders);
  printFigures(`${COUNT.toLocaleString('en')} tweets, in entries a second`, figures);
  printRatio('New ids / mongoimport', figures.spaceunit.new / figures.mongoimport.new, { atLeast: 1 });
  printRatio('The same ids again / its upsert', figures.spaceunit.changed / figures.mongoimport.changed, {
    atLeast: 0.8,
  });
} finally {
  await client.close().finally(() => server.stop());
}
