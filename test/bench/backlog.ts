// A backlog of 2 GiB in a process with a heap of 256 MiB, as tweets of about 290 bytes and as entries of 100 KiB.
//
// One process writes it to a durable space while the archive is down and its container keeps trying. Meanwhile a polling
// container handles a few new entries of the same type after each MiB. A second process opens the directory, answers
// queries, checks the answers, and drains everything to SQLite. The usual rate is that of the same drain, with the same
// heap, from a durable space whose backlog fits in memory. All settings are the defaults. The sizes are those of JSON.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as sqlite from './databases/sqlite.js';
import { measureIn, printFigures, printRatio } from './harness.js';
import { scaled } from './load.js';

const BYTES = scaled(2 * 2 ** 30);
/** The bytes of an entry, and how many of them fit in memory. */
const KINDS = { tweets: [290, 60_000], 'large entries': [100 * 1024, 300] };

process.execArgv.push('--max-old-space-size=256');
const contender = new URL('./backlog-contender.ts', import.meta.url);

for (const [kind, [size, fitting]] of Object.entries(KINDS)) {
  const archive = sqlite.start();
  const folder = mkdtempSync(join(tmpdir(), 'spaceunit-bench-'));
  const count = Math.ceil(BYTES / size);
  const run = async (phase, name, entries) => {
    const { archived, ...figures } = await measureIn(
      contender,
      phase,
      join(folder, name),
      archive.address,
      size,
      entries,
    );
    if (archived !== undefined) assert.equal(archive.countAndClear(), archived);
    return figures;
  };
  try {
    const outage = await run('outage', 'backlog', count);
    const restart = await run('restart', 'backlog', count);
    const usual = await run('usual', 'usual', fitting);
    const rows = Object.entries({ ...outage, ...restart, ...usual }).map(([name, value]) => [name, { value }]);
    printFigures(`${count.toLocaleString('en')} ${kind}`, Object.fromEntries(rows));
    printRatio('Drain / the usual rate', restart['drained a second'] / usual['usually drained a second'], {
      atLeast: 0.5,
    });
  } finally {
    archive.stop();
    rmSync(folder, { recursive: true });
  }
}
