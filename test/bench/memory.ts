// Ten times a space's capacity, fed through an archive that is slower than the feed.
//
// The real command reads JSON Lines from a pipe that is always full: `spaceunit run --feed Tweet=- --exit-when-idle`.
// The handler takes 10 ms for each 1,000 entries, and longer until the space is full, so that it is the slower side on
// any machine. As each tenth is archived it collects garbage, and notes the heap in use, the highest resident size that
// it saw, and the most entries that the space held. The heap is still finding its size at first, and the space empties
// in the last tenth, so the ratios compare the ninth with the third.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { expectStatus, launch } from '../cli/launch.js';
import { writeUnit } from '../support/unit.js';
import { printFigures, printRatio } from './harness.js';
import { scaled } from './load.js';
import { tweetOf } from './tweets.js';

const BATCH = 1000;
const CAPACITY = scaled(100) * BATCH;
const TOTAL = 10 * CAPACITY;

const XML = `
  <os-core:embedded-space id="space" space-name="bench" capacity="${CAPACITY}"/>
  <os-core:giga-space id="gigaSpace" space="space"/>
  <bean id="slow" class="SlowArchive"><property name="space" ref="space"/></bean>
  <os-archive:archive-container giga-space="gigaSpace" archive-handler="slow" batch-size="${BATCH}">
    <os-core:sql-query class-name="Tweet" where="Processed = true"/>
  </os-archive:archive-container>`;

const HANDLER = `
  import { appendFileSync } from 'node:fs';
  import { setTimeout as sleep } from 'node:timers/promises';

  export class SlowArchive {
    space = null;
    #archived = 0;
    #tenths = 0;
    #resident = 0;
    #held = 0;

    supportsBatchArchiving() {
      return true;
    }

    async archive(entries) {
      do await sleep(10);
      while (this.space.size < Math.min(${CAPACITY}, ${TOTAL} - this.#archived));
      this.#resident = Math.max(this.#resident, process.memoryUsage.rss());
      this.#held = Math.max(this.#held, this.space.size);
      this.#archived += entries.length;
      if (this.#archived < (this.#tenths + 1) * ${CAPACITY}) return;
      gc();
      const [heap, resident] = [process.memoryUsage().heapUsed, this.#resident].map((bytes) => bytes / 2 ** 20);
      appendFileSync('tenths.jsonl', JSON.stringify({ archived: this.#archived, held: this.#held, heap, resident }) + '\\n');
      this.#tenths++;
      this.#resident = this.#held = 0;
    }
  }`;

function* chunks() {
  for (let first = 0; first < TOTAL; first += BATCH) {
    yield Array.from({ length: BATCH }, (_, place) => `${JSON.stringify(tweetOf(first + place))}\n`).join('');
  }
}

const root = writeUnit(XML, { 'slow-archive.ts': HANDLER });
const { child, ended } = launch(root, ['run', '.', '--feed', 'Tweet=-', '--exit-when-idle', '--in-memory'], {
  node: ['--expose-gc'],
});
// If the command ends early, its own message says more than the broken pipe.
await pipeline(chunks, child.stdin).finally(async () => expectStatus(await ended, 0));

const lines = readFileSync(join(root, 'tenths.jsonl'), 'utf8').trim().split('\n');
const tenths = Object.fromEntries(lines.map((line, place) => [place + 1, JSON.parse(line)]));
assert.equal(tenths[10].archived, TOTAL);
assert.equal(tenths[9].held, CAPACITY);

printFigures(`A capacity of ${CAPACITY.toLocaleString('en')} tweets: entries and MiB by tenth`, tenths);
printRatio('Heap in the ninth tenth / the third', tenths[9].heap / tenths[3].heap, { atMost: 1.1 });
printRatio('Resident size in the ninth tenth / the third', tenths[9].resident / tenths[3].resident, { atMost: 1.2 });
