// node main.js [valkey://host:port]
// Makes a table of people in a new folder, loads it, raises a salary and archives a visit in each partition.
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { GigaSpace, ProcessingUnit, SpaceDocument, SQLQuery } from 'spaceunit';

const [grid] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), 'company-'));
const db = new DatabaseSync(join(folder, 'company.db'));
db.exec(`
  PRAGMA journal_mode = WAL;
  CREATE TABLE person (id INTEGER PRIMARY KEY, full_name TEXT, age INTEGER, manager BOOLEAN, department INTEGER, salary INTEGER);
  WITH RECURSIVE ids (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM ids WHERE n < 90)
  INSERT INTO person SELECT n, 'Person ' || n, 20 + n % 40, n % 10 = 0, n % 7 - 3, 1000 FROM ids`);

const properties = { 'db.url': `sqlite:${join(folder, 'company.db')}`, 'archive.file': join(folder, 'visits.db') };
const places = grid ? [1, 2, 3].map((instance) => ({ grid, instance })) : [{ dataDir: join(folder, 'space') }];
const units = await Promise.all(
  places.map((place) => ProcessingUnit.start(import.meta.dirname, { properties, ...place })),
);

for (const [at, unit] of units.entries()) {
  const gigaSpace = unit.getBean(GigaSpace);
  const people = await gigaSpace.readMultiple(new SQLQuery('Person', 'ORDER BY department, id'));
  const departments = [...new Set(people.map((person) => person.getProperty('department')))];
  console.log(`Partition ${at + 1} has ${people.length} people, of departments ${departments.join(', ')}.`);

  await gigaSpace.write(people[0].setProperty('salary', 2000));
  await gigaSpace.write(new SpaceDocument('Visit', { id: at, department: departments[0], ended: true }));
  await unit.idle();
}
await Promise.all(units.map((unit) => unit.stop()));

db.exec(`ATTACH '${properties['archive.file']}' AS archive`);
const count = (from) => db.prepare(`SELECT count(*) AS n FROM ${from}`).get().n;
console.log(`Raises stored: ${count('person WHERE salary = 2000')}. Visits archived: ${count('archive.Visit')}.`);
console.log(`The databases are in ${folder}`);
db.close();
