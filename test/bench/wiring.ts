// Loading and wiring must cost in proportion to the number of beans.
import assert from 'node:assert/strict';
import { ProcessingUnit } from 'spaceunit';
import { writeUnit } from '../support/unit.js';

const [SMALL, LARGE] = [1_000, 10_000];
const MOST_RATIO = 12;
const ROUNDS = 7;

const CLASSES = { 'link.ts': 'export class Link { position = 0; next?: Link; }' };

const SHAPES = {
  flat: () => '',
  // Each bean names the one after it, so none can be made until the last is.
  chained: (at, count) => (at + 1 < count ? `<property name="next" ref="b${at + 1}"/>` : ''),
};

function unitOf(count, shape) {
  const bean = (_, at) =>
    `<bean id="b${at}" class="Link"><property name="position" value="${at}"/>${shape(at, count)}</bean>`;
  return { count, root: writeUnit(Array.from({ length: count }, bean).join('\n'), CLASSES), times: [] };
}

async function measure({ count, root }) {
  globalThis.gc?.();
  const began = performance.now();
  const unit = await ProcessingUnit.start(root);
  const elapsed = performance.now() - began;
  assert.equal(unit.getBean(`b${count - 1}`).position, count - 1);
  await unit.stop();
  return elapsed;
}

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

const rows = {};
for (const [name, shape] of Object.entries(SHAPES)) {
  const units = [unitOf(SMALL, shape), unitOf(LARGE, shape)];
  // The first round loads the class and warms the compiler, which would flatter the ratio.
  for (const unit of units) await measure(unit);
  for (let round = 0; round < ROUNDS; round++) for (const unit of units) unit.times.push(await measure(unit));
  const [small, large] = units.map(({ times }) => median(times));
  rows[name] = {
    '1,000 beans (ms)': Math.round(small),
    '10,000 beans (ms)': Math.round(large),
    ratio: +(large / small).toFixed(1),
  };
  if (large / small > MOST_RATIO) process.exitCode = 1;
}
console.table(rows);
console.log(
  `Medians of ${ROUNDS} rounds. The target, a ratio of at most ${MOST_RATIO}, is ${process.exitCode ? 'missed' : 'met'}.`,
);
