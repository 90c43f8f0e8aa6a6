import type Database from 'libsql';
import { OWN_TABLE, quote, SAMPLE_ROWS, STAMP } from '../shared/archive-layout.js';

export function highestStampIn(db: Database.Database): number {
  const all = (sql: string): unknown[][] => db.prepare(sql).raw().all([]) as unknown[][];
  const highest = (stamps: string): number => Number(all(`SELECT max(stamp) FROM (${stamps})`)[0]![0]);
  if (all(`SELECT 1 FROM pragma_table_list('${OWN_TABLE}')`).length > 0) {
    return highest(`SELECT value AS stamp FROM ${OWN_TABLE} WHERE name = 'stamp'`);
  }
  const tables = all(`SELECT t.name, t.wr FROM pragma_table_list AS t, pragma_table_info(t.name) AS c
    WHERE t.type = 'table' AND c.name = '${STAMP}'`);
  return tables.reduce((most, [name, withoutRowid]) => {
    const newestFirst = withoutRowid ? '' : 'ORDER BY _rowid_ DESC';
    const sample = `SELECT ${STAMP} AS stamp FROM ${quote(name as string)} ${newestFirst} LIMIT ${SAMPLE_ROWS}`;
    return Math.max(most, highest(sample));
  }, 0);
}

export function recordStampIn(db: Database.Database, stamp: number): void {
  db.exec(`CREATE TABLE IF NOT EXISTS ${OWN_TABLE} (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
    INSERT INTO ${OWN_TABLE} VALUES ('stamp', ${stamp}) ON CONFLICT DO UPDATE SET value = max(value, excluded.value)`);
}
