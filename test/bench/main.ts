// npm run bench -- [name…]
// BENCH_ROUNDS sets the number of rounds, and BENCH_SCALE multiplies the number of entries that are archived.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeMachine } from '../support/machine.js';

/** Each is a file in this folder, whose head comment gives its method. */
const BENCHMARKS = [
  'start-up',
  'space',
  'wiring',
  'import',
  'http',
  'drain',
  'end-to-end',
  'memory',
  'backlog',
  'parquet-memory',
  'initial-load',
  'rollover',
  'tasks',
  'remoting',
  'grid-writes',
  'grid-growth',
  'feed',
  'kafka',
];
const PACKAGES = [
  'mongodb',
  'cassandra-driver',
  '@photostructure/sqlite',
  'pg',
  'hyparquet-writer',
  'bullmq',
  'piscina',
  '@platformatic/kafka',
];

const names = process.argv.length > 2 ? process.argv.slice(2) : BENCHMARKS;
const unknown = names.filter((name) => !BENCHMARKS.includes(name));
if (unknown.length > 0) {
  console.error(`There is no benchmark named ${unknown.join(' or ')}. There are: ${BENCHMARKS.join(', ')}.`);
  process.exit(2);
}

const versionOf = (folder) =>
  JSON.parse(readFileSync(join(import.meta.dirname, '../..', folder, 'package.json'))).version;
const packages = PACKAGES.map((name) => `${name} ${versionOf(`node_modules/${name}`)}`);
console.log(`${describeMachine()}\nspaceunit ${versionOf('.')}, ${packages.join(', ')}.`);

for (const name of names) {
  console.log(`\n## ${name}`);
  const args = [...process.execArgv, '--expose-gc', join(import.meta.dirname, `${name}.ts`)];
  if (spawnSync(process.execPath, args, { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
