import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from 'cassandra-driver';
import { expect } from 'chai';
import { MongoClient } from 'mongodb';
import { expectStatus, killChildren, spaceunit } from '../cli/launch.ts';
import { serverOrSkip, sharedCassandra, sharedMongo } from '../support/servers/index.ts';
import { writeUnit } from '../support/unit.ts';

const EXAMPLE = fileURLToPath(new URL('../../config-examples/tweets', import.meta.url));
const EXPIRED = 100_000;
const FRESH = 500;

const expired = (n) => ({ Id: `t${n}`, Text: `number ${n} #tag${n % 7}`, Timestamp: 1_700_000_000_000 + n });
const fresh = (n) => ({ Id: `fresh${n}`, Text: 'new', Timestamp: Date.now() + 86_400_000 });

/** Runs a copy of the example, whose handler is the one that its own comment offers for that database. */
async function runWith(database, setting) {
  const root = writeUnit(undefined);
  cpSync(EXAMPLE, root, { recursive: true });
  const xml = readFileSync(join(root, 'pu.xml'), 'utf8');
  const [handler] = new RegExp(`<os-archive:${database}-archive-handler.*/>`).exec(xml);
  const changed = xml.replace(/<os-archive:sqlite-archive-handler.*\/>/, () => handler);
  writeFileSync(join(root, 'pu.xml'), changed);
  const tweets = [
    ...Array.from({ length: FRESH }, (_, n) => fresh(n)),
    ...Array.from({ length: EXPIRED }, (_, n) => expired(n)),
  ];
  writeFileSync(join(root, 'many.jsonl'), tweets.map((one) => JSON.stringify({ ...one, Processed: false })).join('\n'));
  const result = await spaceunit(root, ['run', '.', '-D', setting, '--feed', 'Tweet=many.jsonl', '--exit-when-idle']);
  expectStatus(result, 0);
  expect(result.stdout).to.include('archived 100,000 entries').and.include(`${FRESH} entries remain`);
}

function expectExactlyTheExpired(rows) {
  const lineOf = ({ Id, Text, Timestamp, Processed, Hashtags }) =>
    JSON.stringify([Id, Text, Number(Timestamp), Processed, Hashtags]);
  const stored = new Set(rows.map(lineOf));
  const missing = Array.from({ length: EXPIRED }, (_, n) =>
    lineOf({ ...expired(n), Processed: true, Hashtags: [`#tag${n % 7}`] }),
  ).filter((line) => !stored.has(line));
  expect(missing.slice(0, 3), `the first row is ${lineOf(rows[0] ?? {})}`).to.eql([]);
  expect(rows).to.have.length(EXPIRED);
}

describe('the tweets example with only its handler changed', function () {
  this.timeout(600_000);
  afterEach(killChildren);

  describe('on MongoDB', () => {
    let server;
    before(async function () {
      server = await serverOrSkip(this, sharedMongo);
    });

    it('archives 100,000 tweets', async () => {
      await runWith('mongo', `mongo.uri=${server.uri}`);
      const client = new MongoClient(server.uri);
      try {
        const documents = await client.db('tweets').collection('Tweet').find().toArray();
        expectExactlyTheExpired(documents.map(({ _id, ...fields }) => ({ ...fields, Id: _id })));
      } finally {
        await client.close();
      }
    });
  });

  describe('on Cassandra', () => {
    let server;
    before(async function () {
      server = await serverOrSkip(this, sharedCassandra);
    });

    it('archives 100,000 tweets', async () => {
      await runWith('cassandra', `cassandra.hosts=127.0.0.1:${server.port}`);
      const client = new Client(server.clientOptions);
      try {
        const rows = [];
        for await (const row of await client.execute('SELECT * FROM tweets."Tweet"')) rows.push(row);
        // An array is stored as JSON text.
        expectExactlyTheExpired(rows.map((row) => ({ ...row, Hashtags: JSON.parse(row.Hashtags) })));
      } finally {
        await client.shutdown();
      }
    });
  });
});
