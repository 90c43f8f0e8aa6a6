import assert from 'node:assert/strict';
import { DatabaseSync } from '@photostructure/sqlite';
import sortedBtree from 'sorted-btree';
import { EmbeddedSpace, GigaSpace, SpaceDocument, SQLQuery, TransactionManager } from 'spaceunit';
import { rateOf, report } from './harness.js';
import { NOW, tweetOf } from './tweets.js';

const MATCHING = 100_000;
const BATCH = 100;

const CONTENDERS = {
  spaceunit() {
    const types = [{ typeName: 'Tweet', idProperty: 'Id', indexes: [{ paths: ['Processed', 'Timestamp'] }] }];
    const manager = new TransactionManager();
    const gigaSpace = new GigaSpace({
      space: new EmbeddedSpace({ name: 'bench', types }),
      transactionManager: manager,
    });
    const query = (before) => new SQLQuery('Tweet', 'Processed = ? AND Timestamp < ?', true, before);
    return {
      write: (tweet) => gigaSpace.write(new SpaceDocument('Tweet', tweet)),
      read: (id) => gigaSpace.readById('Tweet', id),
      take: (before) => manager.execute(() => gigaSpace.takeMultiple(query(before), { max: BATCH })),
    };
  },

  sqlite() {
    const database = new DatabaseSync(':memory:');
    database.exec(`
      PRAGMA journal_mode = MEMORY;
      CREATE TABLE Tweet (Id TEXT PRIMARY KEY, Text TEXT, FromUser TEXT, Lang TEXT, Retweets INT, Processed INT, Timestamp INT);
      CREATE INDEX due ON Tweet (Processed, Timestamp)`);
    const insert = database.prepare('INSERT OR REPLACE INTO Tweet VALUES (?, ?, ?, ?, ?, ?, ?)');
    const select = database.prepare('SELECT * FROM Tweet WHERE Id = ?');
    // One statement is one transaction, which spares SQLite the BEGIN and the COMMIT.
    const remove = database.prepare(`
      DELETE FROM Tweet WHERE rowid IN (SELECT rowid FROM Tweet WHERE Processed = ? AND Timestamp < ? LIMIT ${BATCH})
      RETURNING *`);
    return {
      write: (t) => insert.run(t.Id, t.Text, t.FromUser, t.Lang, t.Retweets, Number(t.Processed), t.Timestamp),
      read: (id) => select.get(id),
      take: (before) => remove.all(1, before),
    };
  },

  /** The least that could do the job: it copies, but has no transactions, types or queries. */
  bare() {
    const byId = new Map();
    const compare = (a, b) =>
      a.Processed - b.Processed || a.Timestamp - b.Timestamp || (a.Id < b.Id ? -1 : +(a.Id > b.Id));
    const due = new sortedBtree.default(undefined, compare, 64);
    const edge = (Timestamp) => ({ Processed: true, Timestamp, Id: '' });
    return {
      write(tweet) {
        const copy = { ...tweet };
        if (byId.has(copy.Id)) due.delete(byId.get(copy.Id));
        byId.set(copy.Id, copy);
        due.set(copy, undefined);
      },
      read: (id) => ({ ...byId.get(id) }),
      take(before) {
        const taken = [];
        due.editRange(edge(-Infinity), edge(before), false, (tweet) => {
          byId.delete(tweet.Id);
          return { delete: true, break: taken.push({ ...tweet }) === BATCH || undefined };
        });
        return taken;
      },
    };
  },
};

/** Awaits only what is a promise, so that the synchronous peers do not pay for being driven. */
async function drive(inputs, act) {
  let last;
  for (const input of inputs) {
    last = act(input);
    if (last instanceof Promise) last = await last;
  }
  return last;
}

function* serials(count) {
  for (let serial = 0; serial < count; serial++) yield serial;
}

function heapUsed() {
  gc();
  return process.memoryUsage().heapUsed;
}

await report(async (name, residents) => {
  const store = CONTENDERS[name]();
  // A transaction first, as it slows every later promise a little, and a real unit has had one.
  await store.take(NOW);
  const empty = heapUsed();
  // Half are old but unprocessed and half processed but new, so neither field alone is selective.
  await drive(serials(residents), (n) => store.write(n % 2 ? tweetOf(n, true, NOW + n) : tweetOf(n, false)));
  const heapPerEntry = (heapUsed() - empty) / residents;

  const tweets = Array.from(serials(MATCHING), (n) => tweetOf(residents + n));
  const ids = Array.from(serials(MATCHING), (n) => tweetOf((n * 7919) % residents).Id);
  gc();
  const writes = await rateOf(MATCHING, () => drive(tweets, store.write));
  const reads = await rateOf(MATCHING, async () => assert.ok(await drive(ids, store.read)));
  const takes = await rateOf(MATCHING / BATCH, async () => {
    assert.equal((await drive(serials(MATCHING / BATCH), () => store.take(NOW))).length, BATCH);
  });
  assert.equal((await store.take(NOW)).length, 0);
  return { writes, reads, takes, heapPerEntry };
});
