// npm run chaos:kafka -- [--seed N] [--records N] [--faults N]
//
// Two units of one consumer group, each with a data directory of its own, archive a topic to one MongoDB. While the
// records are sent, the units and the broker are killed and frozen. No record has an id, so one that is stored twice
// under different keys shows as a second document. The topic itself is the truth: the archive must have a document for
// each of its offsets, and no other, and every record that was sent must be among them.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Consumer } from '@platformatic/kafka';
import { MongoClient } from 'mongodb';
import { killChildren, launch } from '../cli/launch.js';
import { kafkaTools } from '../support/kafka.js';
import { describeMachine } from '../support/machine.js';
import { startMongo } from '../support/servers/index.js';
import { startKafka } from '../support/servers/kafka.js';
import { writeUnit } from '../support/unit.js';
import { seeded } from './random.js';

const PARTITIONS = 4;
const BATCH = 500;
const SESSION_TIMEOUT = 6000;

const option = (value) => ({ type: 'string' as const, default: String(value) });
const { values } = parseArgs({ options: { seed: option(1), records: option(1_000_000), faults: option(20) } });
const [records, faults] = [values.records, values.faults].map(Number);
if (!(records > 0 && faults > 0)) throw new RangeError('--records and --faults must be positive numbers');

const began = performance.now();
const seconds = () => Math.round((performance.now() - began) / 1000);
const random = seeded(values.seed, 'kafka');
const [broker, mongo] = await Promise.all([startKafka(), startMongo()]);
const client = new MongoClient(`mongodb://${mongo.host}:${mongo.port}`);
const archive = client.db('chaos').collection('Event');
let kafka = kafkaTools(broker);
const topic = await kafka.newTopic(PARTITIONS, { name: 'events' });

const XML = `
  <os-core:embedded-space id="space" capacity="20000"/>
  <os-core:giga-space id="gigaSpace" space="space"/>
  <os-events:kafka-source id="kafka" giga-space="gigaSpace" type-name="Event" brokers="${broker.address}"
                          topics="${topic}" group-id="chaos" session-timeout="${SESSION_TIMEOUT}" recovery-interval="1000"/>
  <os-archive:mongo-archive-handler id="mongo" uri="mongodb://${mongo.host}:${mongo.port}" db="chaos"/>
  <os-archive:archive-container giga-space="gigaSpace" archive-handler="mongo" batch-size="1000">
    <os-core:sql-query class-name="Event" where=""/>
  </os-archive:archive-container>`;

class Unit {
  readonly root = writeUnit(XML);
  run;

  async start(...flags) {
    this.run = launch(this.root, ['run', '.', ...flags]);
    await this.run.shown('Started');
  }

  async end(signal) {
    this.run.child.kill(signal);
    const { status, stderr } = await this.run.ended;
    assert.equal(status, signal === 'SIGKILL' ? null : 0, stderr);
  }
}

const units = [new Unit(), new Unit()];
const anyUnit = () => units[random.between(0, units.length)];
/** Some outlast the session, and some do not. */
const freezing = () => sleep(random.between(1000, 2 * SESSION_TIMEOUT));

const FAULTS = {
  async 'a unit killed'() {
    const unit = anyUnit();
    await unit.end('SIGKILL');
    await unit.start();
  },
  async 'a unit frozen'() {
    const { child } = anyUnit().run;
    child.kill('SIGSTOP');
    await freezing();
    child.kill('SIGCONT');
  },
  'the broker killed': () => broker.restart(),
  async 'the broker frozen'() {
    broker.freeze();
    await freezing();
    broker.thaw();
  },
};

let sent = 0;

async function sendUpTo(limit) {
  while (sent < limit) {
    const batch = Array.from({ length: Math.min(BATCH, limit - sent) }, (_, at) => ({
      n: sent + at,
      text: 'x'.repeat(100),
    }));
    await kafka.send(topic, batch, random.between(0, PARTITIONS));
    sent += batch.length;
  }
}

async function endOffsets() {
  const consumer = new Consumer({ ...kafka.connection, groupId: 'audit' });
  return (await consumer.listOffsets({ topics: [topic] }).finally(() => consumer.close())).get(topic).map(Number);
}

/** Each fault comes while the units are at work on the records that were sent just before it. */
async function inflict() {
  const names = [];
  while (names.length < faults) names.push(...random.shuffled(Object.keys(FAULTS)));
  for (const [at, name] of names.slice(0, faults).entries()) {
    const before = sent;
    await sendUpTo(Math.ceil((records * (at + 1)) / faults));
    while ((await archive.estimatedDocumentCount()) <= before) await sleep(20);
    console.error(`${seconds()} s, ${sent} sent, ${await archive.estimatedDocumentCount()} archived: ${name}`);
    await FAULTS[name]();
    await kafka.close().catch(() => {});
    kafka = kafkaTools(broker);
  }
  return names.slice(0, faults);
}

async function audit() {
  const ends = await endOffsets();
  const copies = new Uint8Array(records);
  let [rows, strangers] = [0, 0];
  for await (const { _id, n } of archive.find({}, { projection: { n: 1 } })) {
    const [name, partition, offset] = String(_id).split('/');
    if (name !== topic || !(Number(offset) < ends[partition])) strangers++;
    copies[n]++;
    rows++;
  }
  const inTopic = ends.reduce((sum, end) => sum + end);
  // A producer that sends a batch again doubles it in the topic itself.
  const doubled = Math.max(
    strangers,
    copies.reduce((sum, count) => sum + Math.max(0, count - 1), 0) - (inTopic - records),
  );
  const missing = Math.max(copies.filter((count) => count === 0).length, inTopic - (rows - strangers));
  return { inTopic, rows, missing, doubled };
}

try {
  await Promise.all(units.map((unit) => unit.start()));
  const inflicted = await inflict();
  await Promise.all(units.map((unit) => unit.end('SIGTERM')));
  for (const unit of units) {
    await unit.start('--exit-when-idle');
    const { status, stdout, stderr } = await unit.run.ended;
    assert.equal(status, 0, stdout + stderr);
  }
  const { inTopic, rows, missing, doubled } = await audit();
  const figures = [
    ['Records sent', sent],
    ['Records in the topic', inTopic],
    ...Object.keys(FAULTS).map((name) => [`Faults: ${name}`, inflicted.filter((other) => other === name).length]),
    ['Documents in the archive', rows],
    ['Missing', missing],
    ['Doubled', doubled],
  ];
  console.log(`${describeMachine()}\nSeed ${values.seed}, ${seconds()} seconds.\n\n| | Count |\n| --- | --: |`);
  for (const [title, count] of figures) console.log(`| ${title} | ${count.toLocaleString('en')} |`);
  if (missing + doubled > 0) process.exitCode = 1;
} finally {
  killChildren();
  await Promise.allSettled([client.close(), kafka.close()]);
  await Promise.all([broker.stop(), mongo.stop()]);
}
