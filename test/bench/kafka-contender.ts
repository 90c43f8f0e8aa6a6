import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Consumer } from '@platformatic/kafka';
import { MongoClient } from 'mongodb';
import { ArchivePollingContainer } from 'spaceunit';
import { startUnit } from '../support/unit.js';
import { rateOf, report } from './harness.js';

const [BATCH, IN_FLIGHT] = [1000, 4];

async function figuresOf(total, work) {
  const before = process.cpuUsage();
  const rate = await rateOf(total, work);
  const { user, system } = process.cpuUsage(before);
  return { rate, cpu: (user + system) / total };
}

async function handWritten({ address, topic, uri, total }) {
  const client = await new MongoClient(uri, { writeConcern: { w: 1, journal: true } }).connect();
  const collection = client.db('bench').collection('Tweet');
  const consumer = new Consumer({ clientId: 'bench', groupId: randomUUID(), bootstrapBrokers: [address] });
  return figuresOf(total, async () => {
    const fetching = { maxBytes: 2 ** 20, maxWaitTime: 500 };
    const stream = await consumer.consume({ ...fetching, topics: [topic], mode: 'earliest', autocommit: false });
    const inFlight = [];
    let [documents, offsets, seen] = [[], new Map(), 0];
    let committed = Promise.resolve();
    for await (const { value, partition, offset } of stream) {
      documents.push(Object.assign(JSON.parse(value.toString()), { _id: `${topic}/${partition}/${offset}` }));
      offsets.set(partition, offset);
      if (++seen % BATCH > 0) continue;
      const stored = collection.insertMany(documents, { ordered: false });
      const next = [...offsets].map(([partition, last]) => ({ topic, partition, offset: last + 1n, leaderEpoch: -1 }));
      committed = Promise.all([committed, stored]).then(() => consumer.commit({ offsets: next }));
      [documents, offsets] = [[], new Map()];
      if (inFlight.push(stored) === IN_FLIGHT) await inFlight.shift();
      if (seen === total) break;
    }
    await Promise.all(inFlight);
  });
}

async function unit({ address, topic, uri, total }, dataDir) {
  const xml = `
    <os-core:embedded-space id="space"/>
    <os-core:giga-space id="gigaSpace" space="space"/>
    <os-events:kafka-source id="kafka" giga-space="gigaSpace" type-name="Tweet" auto-start="false"
                            brokers="${address}" topics="${topic}" group-id="${randomUUID()}"/>
    <os-archive:mongo-archive-handler id="mongo" uri="${uri}" db="bench" write-concern="JOURNALED"/>
    <os-archive:archive-container giga-space="gigaSpace" archive-handler="mongo"
                                  batch-size="${BATCH}" concurrent-consumers="${IN_FLIGHT}">
      <os-core:sql-query class-name="Tweet" where=""/>
    </os-archive:archive-container>`;
  const started = await startUnit(xml, {}, { dataDir });
  const archiver = started.getBean(ArchivePollingContainer);
  const figures = await figuresOf(total, async () => {
    await started.getBean('kafka').start();
    while (archiver.stats().archived < total) await sleep(10);
  });
  await started.stop();
  return figures;
}

await report((name, given) =>
  name === 'hand-written' ? handWritten(given) : unit(given, name === 'spaceunit' ? undefined : false),
);
