// From a Kafka topic to MongoDB, beside a hand-written consumer with the same client and insertMany.
//
// The topic has four partitions of tweets without ids, and is full before the first run. Each contender reads it in a
// group of its own, in a fresh process, into an empty collection whose rows are then counted. Both key a document by
// its position, write with w: 1 and journal in batches of 1,000 with four in flight, and commit offsets only for what is
// safe. The time runs from the start of the consumer, and so includes joining the group, until the last document is
// stored. The unit runs as by default, with its space on disk, and also in memory.
import assert from 'node:assert/strict';
import { MongoClient } from 'mongodb';
import { kafkaTools } from '../support/kafka.js';
import { startMongo } from '../support/servers/index.js';
import { startKafka } from '../support/servers/kafka.js';
import { measureIn, medians, printFigures, printRatio } from './harness.js';
import { scaled } from './load.js';
import { tweetOf } from './tweets.js';

const [PARTITIONS, BATCH] = [4, 1000];
const TOTAL = scaled(300) * BATCH;

const [broker, mongo] = await Promise.all([startKafka({ optimized: true }), startMongo()]);
const [kafka, uri] = [kafkaTools(broker), `mongodb://${mongo.host}:${mongo.port}`];
const client = new MongoClient(uri);
try {
  const topic = await kafka.newTopic(PARTITIONS, { name: 'tweets' });
  for (let batch = 0; batch < TOTAL / BATCH; batch++) {
    const tweets = Array.from({ length: BATCH }, (_, at) => ({ ...tweetOf(batch * BATCH + at), Id: undefined }));
    await kafka.send(topic, tweets, batch % PARTITIONS);
  }
  // The broker makes its topic of offsets when it is first asked about a group.
  await kafka.committed('none');

  const contender = (name) => async () => {
    await client.db('bench').dropDatabase();
    const module = new URL('kafka-contender.ts', import.meta.url);
    const figures = await measureIn(module, name, { address: broker.address, topic, uri, total: TOTAL });
    assert.equal(await client.db('bench').collection('Tweet').countDocuments(), TOTAL);
    return figures;
  };
  const names = ['hand-written', 'spaceunit', 'spaceunit-in-memory'];
  const figures = await medians(Object.fromEntries(names.map((name) => [name, contender(name)])));
  printFigures(
    `${TOTAL.toLocaleString('en')} records from Kafka to MongoDB: records a second, and CPU µs a record`,
    figures,
  );
  for (const name of names.slice(1)) {
    printRatio(`${name} / hand-written`, figures[name].rate / figures['hand-written'].rate, { atLeast: 0.7 });
  }
} finally {
  await Promise.allSettled([client.close(), kafka.close()]);
  await Promise.all([broker.stop(), mongo.stop()]);
}
