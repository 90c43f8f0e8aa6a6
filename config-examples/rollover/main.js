// Date 101 leaves memory and date 104 arrives, while queries keep running: node main.js [database file]
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { DateRollover, GigaSpace, ProcessingUnit, SpaceDocument, SQLQuery } from 'spaceunit';

const file = resolve(process.argv[2] ?? join(mkdtempSync(join(tmpdir(), 'rollover-')), 'trades.db'));
// Each run has a database of its own, so the space starts empty too.
const unit = await ProcessingUnit.start(import.meta.dirname, {
  properties: { 'db.url': `sqlite:${file}` },
  dataDir: false,
});
const gigaSpace = unit.getBean(GigaSpace);
const rollover = unit.getBean(DateRollover);

function tradesOf(date) {
  return Array.from(
    { length: 1000 },
    (_, n) => new SpaceDocument('Trade', { Id: `${date}-${n}`, AsOf: date, Amount: n }),
  );
}

async function show(title) {
  console.log(title);
  const rows = await rollover.aggregate('Trade', { trades: { count: '*' } }, { groupBy: ['AsOf'] });
  for (const { AsOf, trades } of rows.sort((a, b) => a.AsOf - b.AsOf)) {
    const inMemory = await gigaSpace.count(new SQLQuery('Trade', 'AsOf = ?', AsOf));
    console.log(`  date ${String(AsOf)}: ${trades} trades, ${inMemory} in memory`);
  }
}

for (const date of [101, 102, 103]) await gigaSpace.writeMultiple(tradesOf(date));
await show('Before:');

const state = { isRolling: true };
const roll = rollover.roll(101).finally(() => (state.isRolling = false));
const totals = new Set();
while (state.isRolling) {
  totals.add((await rollover.aggregate('Trade', { total: { sum: 'Amount' } })).total);
  await setImmediate();
}
await roll;
console.log(`Totals seen during the roll: ${[...totals].join(', ')}`);

await gigaSpace.writeMultiple(tradesOf(104));
await show('After:');
console.log(`Date 101 is in ${file}`);
await unit.stop();
