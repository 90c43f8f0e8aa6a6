// A file, and one ten times as large, in each format: `spaceunit run --feed Tweet=FILE --exit-when-idle`.
//
// The space is on disk, as by default, and holds at most 20,000 entries. Its archive handler stores nothing. The time
// runs from the unit's "Started" to its exit. The heap is the most that was in use after a garbage collection, and the
// resident size is the process's peak. Both runs force a collection equally often, since the peak grows with the garbage
// between two of them. BENCH_FORMATS=jsonl,csv picks formats.
import { createWriteStream, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { expect } from 'chai';
import { expectStatus, launch } from '../cli/launch.js';
import { writeUnit } from '../support/unit.js';
import { medians, printFigures, printRatio } from './harness.js';
import { scaled } from './load.js';
import { tweetOf } from './tweets.js';

const BATCH = 1000;
const SMALL = scaled(100) * BATCH;

const jsonLines = { record: (tweet) => `${JSON.stringify(tweet)}\n` };
const FORMATS = {
  jsonl: jsonLines,
  'jsonl.gz': jsonLines,
  json: { start: '[{"Id":"first"}', record: (tweet) => `,${JSON.stringify(tweet)}`, end: ']' },
  csv: { start: `${Object.keys(tweetOf(0)).join()}\n`, record: (tweet) => `${Object.values(tweet).join()}\n` },
};

const XML = `
  <os-core:embedded-space id="space" capacity="20000"/>
  <os-core:giga-space id="gigaSpace" space="space"/>
  <bean id="gauge" class="./gauge.mjs#Gauge" destroy-method="report"/>
  <os-archive:archive-container giga-space="gigaSpace" archive-handler="gauge" batch-size="${BATCH}">
    <os-core:sql-query class-name="Tweet" where=""/>
  </os-archive:archive-container>`;

const GAUGE = `
  export class Gauge {
    #archived = 0;
    #collections = 0;
    #heap = 0;
    supportsBatchArchiving() { return true; }
    archive(entries) {
      if ((this.#archived += entries.length) < (this.#collections + 1) * ${SMALL / 10}) return;
      this.#collections++;
      gc();
      this.#heap = Math.max(this.#heap, process.memoryUsage().heapUsed / 2 ** 20);
    }
    report() { console.log(JSON.stringify({ heap: this.#heap, resident: process.resourceUsage().maxRSS / 1024 })); }
  }`;

function* textOf({ start = '', record, end = '' }, total) {
  yield start;
  for (let first = 0; first < total; first += BATCH) {
    yield Array.from({ length: BATCH }, (_, at) => record(tweetOf(first + at))).join('');
  }
  yield end;
}

async function feed(format, total) {
  const root = writeUnit(XML, { 'gauge.mjs': GAUGE });
  const file = join(root, `tweets.${format}`);
  await pipeline(
    textOf(FORMATS[format], total),
    ...(file.endsWith('.gz') ? [createGzip()] : []),
    createWriteStream(file),
  );
  const { shown, ended } = launch(root, ['run', '.', '--feed', `Tweet=${file}`, '--exit-when-idle'], {
    node: ['--expose-gc'],
  });
  await shown('Started');
  const began = performance.now();
  const result = await ended;
  const milliseconds = performance.now() - began;
  rmSync(root, { recursive: true });
  expectStatus(result, 0);
  expect(Number(/archived ([\d,]+)/.exec(result.stdout)[1].replaceAll(',', ''))).to.be.within(total, total + 1);
  return { milliseconds, ...JSON.parse(/^\{.*/m.exec(result.stdout)[0]) };
}

for (const format of process.env.BENCH_FORMATS?.split(',') ?? Object.keys(FORMATS)) {
  const figures = await medians({ small: () => feed(format, SMALL), large: () => feed(format, 10 * SMALL) });
  const ratioOf = (figure) => figures.large[figure] / figures.small[figure];
  printFigures(
    `${format}: ${SMALL.toLocaleString('en')} tweets and ten times as many, in milliseconds and MiB`,
    figures,
  );
  printRatio('Time, large / small', ratioOf('milliseconds'), { atMost: 11 });
  printRatio('Heap, large / small', ratioOf('heap'), { atMost: 1.2 });
  printRatio('Resident size, large / small', ratioOf('resident'), { atMost: 1.2 });
}
