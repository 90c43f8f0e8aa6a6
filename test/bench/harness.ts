import { fork } from 'node:child_process';
import { once } from 'node:events';

/** Runs a module in a fresh process, so that contenders share no heap and no JIT state, and returns what it reports. */
export async function measureIn(module, ...settings) {
  const execArgv = [...process.execArgv, '--expose-gc'];
  const child = fork(module, [JSON.stringify(settings)], { execArgv });
  let figures;
  child.on('message', (message) => (figures = message));
  const [status] = await once(child, 'close');
  if (status !== 0 || figures === undefined)
    throw new Error(`${module} ${JSON.stringify(settings)} ended with ${status}`);
  return figures;
}

/** The other side of `measureIn`. */
export async function report(measure) {
  const figures = await measure(...JSON.parse(process.argv[2]));
  process.send(figures, () => process.exit());
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Measures all contenders in turn, round after round, and gives each one's median of each figure. */
export async function medians(contenders, rounds = Number(process.env.BENCH_ROUNDS ?? 3)) {
  const results = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, measure] of Object.entries(contenders)) results[name].push(await measure());
  }
  const summaryOf = (runs) => Object.keys(runs[0]).map((figure) => [figure, median(runs.map((run) => run[figure]))]);
  return Object.fromEntries(Object.entries(results).map(([name, runs]) => [name, Object.fromEntries(summaryOf(runs))]));
}

/** How many times a second `work` does its `count` things. */
export async function rateOf(count, work) {
  const start = performance.now();
  await work();
  return (count / (performance.now() - start)) * 1000;
}

export function printFigures(title, figures) {
  const round = (row) => Object.fromEntries(Object.entries(row).map(([name, value]) => [name, Math.round(value)]));
  console.log(`\n${title}`);
  console.table(Object.fromEntries(Object.entries(figures).map(([name, row]) => [name, round(row)])));
}

export function printRatio(title, ratio, target) {
  if (!target) return console.log(`${title}: ${ratio.toFixed(2)}`);
  const { atLeast = -Infinity, atMost = Infinity } = target;
  const bound = atMost === Infinity ? `at least ${atLeast}` : `at most ${atMost}`;
  const verdict = ratio >= atLeast && ratio <= atMost ? 'met' : 'MISSED';
  console.log(`${title}: ${ratio.toFixed(2)} (target ${bound}: ${verdict})`);
}
