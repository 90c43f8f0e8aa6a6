// Ten million tweets through the real command into Parquet files, with the default settings of the space, the container
// and the handler: `spaceunit run --feed Tweet=- --exit-when-idle --in-memory`.
//
// The pipe is always full. A bean in the unit looks at the process every 20 ms, and forces no collection of garbage. For
// each million that is archived it notes the highest resident size, and the most entries in the space. DuckDB counts the rows.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { expectStatus, launch } from '../cli/launch.js';
import { startParquetReader } from '../support/parquet-reader.js';
import { writeUnit } from '../support/unit.js';
import { median, printFigures, printRatio } from './harness.js';
import { scaled } from './load.js';
import { tweetOf } from './tweets.js';

const CHUNK = 1000;
const TENTH = scaled(1000) * CHUNK;

const XML = `
  <os-core:embedded-space id="space" space-name="bench"/>
  <os-core:giga-space id="gigaSpace" space="space"/>
  <os-archive:parquet-archive-handler id="handler" url="archive"/>
  <os-archive:archive-container id="archiver" giga-space="gigaSpace" archive-handler="handler">
    <os-core:sql-query class-name="Tweet" where="Processed = true"/>
  </os-archive:archive-container>
  <bean class="Probe"><constructor-arg ref="space"/><constructor-arg ref="archiver"/></bean>`;

const PROBE = `
  import { writeFileSync } from 'node:fs';

  export class Probe {
    constructor(space, archiver) {
      const tenths = {};
      const look = () => {
        const tenth = (tenths[Math.min(10, Math.floor(archiver.stats().archived / ${TENTH}) + 1)] ??= { held: 0, resident: 0 });
        tenth.held = Math.max(tenth.held, space.size);
        tenth.resident = Math.max(tenth.resident, process.memoryUsage.rss() / 2 ** 20);
      };
      setInterval(look, 20).unref();
      process.on('exit', () => writeFileSync('tenths.json', JSON.stringify(tenths)));
    }
  }`;

function* chunks() {
  for (let first = 0; first < 10 * TENTH; first += CHUNK) {
    yield Array.from({ length: CHUNK }, (_, place) => `${JSON.stringify(tweetOf(first + place))}\n`).join('');
  }
}

const root = writeUnit(XML, { 'probe.ts': PROBE });
const { child, ended } = launch(root, ['run', '.', '--feed', 'Tweet=-', '--exit-when-idle', '--in-memory']);
await pipeline(chunks, child.stdin).finally(async () => expectStatus(await ended, 0));

const folder = join(root, 'archive/Tweet');
const reader = await startParquetReader();
const { rows } = await reader.duckdb(`SELECT count(*) AS n FROM '${folder}/*.parquet'`).finally(() => reader.stop());
assert.equal(rows[0].n, 10 * TENTH);

const tenths: Record<string, { resident: number }> = JSON.parse(readFileSync(join(root, 'tenths.json'), 'utf8'));
const sizes = readdirSync(folder).map((name) => statSync(join(folder, name)).size / 2 ** 20);
printFigures(`${(10 * TENTH).toLocaleString('en')} tweets: the most entries and MiB, by tenth`, tenths);
console.log(`${sizes.length} files, with a median of ${median(sizes).toFixed(1)} MiB`);
const peak = Math.max(...Object.values(tenths).map(({ resident }) => resident));
printRatio('Highest resident size / that of the first tenth', peak / tenths[1].resident, { atMost: 1.3 });
