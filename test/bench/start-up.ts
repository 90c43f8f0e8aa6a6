// From spawning a process to its exit: bare Node, and the command on the unit that `init` writes, which has one
// TypeScript class and archives three entries to a new SQLite file. The file cache is warm.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { writeUnit } from '../support/unit.ts';
import { medians, printFigures, printRatio } from './harness.ts';

const MAIN = fileURLToPath(import.meta.resolve('#dist/cli/main.js'));
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 15);
const cwd = writeUnit(undefined);

function timed(args, expected) {
  const began = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: 'utf8' });
  const milliseconds = performance.now() - began;
  assert.equal(status, 0, stderr);
  assert.match(stdout, expected);
  return { milliseconds };
}

let runs = 0;
const run = () => ['run', '.', '--feed', 'Event=events.jsonl', '--exit-when-idle', '-D', `archive.file=${runs++}.db`];
const contenders = {
  'bare Node': () => timed(['-e', 'console.log("up")'], /up/),
  'spaceunit --version': () => timed([MAIN, '--version'], /\d/),
  'spaceunit validate': () => timed([MAIN, 'validate', '.'], /no problems/),
  'spaceunit run': () => timed([MAIN, ...run()], /archived 3 entries/),
};

timed([MAIN, 'init', '.'], /Wrote/);
await medians(contenders, 1);
const figures = await medians(contenders, ROUNDS);
printFigures(`From start to exit, medians of ${ROUNDS} rounds`, figures);
printRatio('spaceunit run / bare Node', figures['spaceunit run'].milliseconds / figures['bare Node'].milliseconds);
