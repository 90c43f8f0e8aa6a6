// npm run chaos -- [--seed N] [--entries N] [--faults N] [--grid] [--only PATTERN]
// With --only, just the faults whose names match strike.
// Progress goes to standard error, and the result to standard output as Markdown.
import { parseArgs } from 'node:util';
import { describeMachine } from '../support/machine.js';
import { audit, FINDINGS } from './audit.js';
import { auditGrid, forwardedIn, GRID_FINDINGS } from './grid-audit.js';
import { GridRig } from './grid-rig.js';
import { Rig } from './rig.js';
import { runChaos } from './run.js';

/** The target for a backup launcher, in milliseconds. */
const TAKE_OVER = 5000;

const option = (value) => ({ type: 'string' as const, default: String(value) });
const { values } = parseArgs({
  options: {
    seed: option(1),
    entries: option(1_000_000),
    faults: option(50),
    grid: { type: 'boolean' },
    only: option('.'),
  },
});
const [entries, faults] = [values.entries, values.faults].map(Number);
if (!(entries > 0 && faults > 0)) throw new RangeError('--entries and --faults must be positive numbers');

const began = performance.now();
const seconds = () => Math.round((performance.now() - began) / 1000);
const sum = (items, count) => Object.values(items).reduce((total, item) => total + count(item), 0);
const tallies = (title, names: string[]) =>
  [...new Set(names)].toSorted().map((name) => [`${title}: ${name}`, names.filter((other) => other === name).length]);
const onFault = (name, number, written) =>
  console.error(`${seconds()} s, ${written} entries: fault ${number}, ${name}`);

const rig = await (values.grid ? GridRig : Rig).start();
try {
  const {
    ledgers,
    leftovers,
    faults: inflicted,
  } = await runChaos(rig, { seed: values.seed, entries, faults, only: new RegExp(values.only), onFault });
  const { rows, findings } = await audit(rig, ledgers, leftovers);
  const evidence = await rig.evidence?.();
  if (evidence) Object.assign(findings, auditGrid(ledgers, evidence));
  const titles = { ...FINDINGS, ...(evidence && GRID_FINDINGS) };
  const waiting = sum(leftovers, (left) => left.waiting);
  const refusals = Object.values(ledgers).flatMap((ledger) => ledger.refusals);
  const figures = [
    ['Entries acknowledged', sum(ledgers, ({ acknowledged }) => acknowledged.size)],
    ['Writes acknowledged, newer versions included', sum(ledgers, ({ writes }) => writes.acknowledged)],
    ['Writes refused', refusals.length],
    ...tallies('Writes refused', refusals),
    ['Writes with no answer, as the unit was killed', sum(ledgers, ({ writes }) => writes.unanswered)],
    ['Faults', inflicted.length],
    ...tallies('Faults', inflicted),
    ['Rows in the archives', rows],
    ...(evidence ? [['Writes and changes forwarded', forwardedIn(evidence.ledger)]] : []),
    ['Parked', sum(leftovers, ({ parked }) => parked.length)],
    ['Still waiting in the space', waiting],
    ...Object.entries(titles).map(([finding, title]) => [title, findings[finding].length]),
  ];
  console.log(`${describeMachine()}\nSeed ${values.seed}, ${seconds()} seconds.\n\n| | Count |\n| --- | --: |`);
  for (const [title, count] of figures) console.log(`| ${title} | ${count.toLocaleString('en')} |`);

  const takeOvers = (rig.takeOvers ?? []).map(Math.round).toSorted((a, b) => a - b);
  if (takeOvers.length > 0) {
    const [median, longest] = [takeOvers[takeOvers.length >> 1], takeOvers.at(-1)];
    const verdict = `target at most ${TAKE_OVER} ms: ${longest <= TAKE_OVER ? 'met' : 'MISSED'}`;
    console.log(`\n${takeOvers.length} take-overs: median ${median} ms, longest ${longest} ms (${verdict})`);
  }

  const failures = Object.entries(findings).filter(([, found]) => found.length > 0);
  for (const [finding, found] of failures) console.log(`\n${titles[finding]}: ${found.slice(0, 20).join(', ')}`);
  if (failures.length > 0 || waiting > 0) process.exitCode = 1;
} finally {
  await rig.stop();
}
