import { deserialize } from 'node:v8';
import { usualIdPropertyOf } from '../../../query/ids.js';
import type { Properties } from '../../../query/syntax.js';
import { noCounts } from '../ledger.js';
import { checksumOf } from './checksum.js';
import type { TypeRecord } from './protocol.js';
import type { Statements } from './statements.js';

interface FormerType {
  readonly idProperty: string;
  readonly lineage: string[];
}

/** Turns a file of format 1 into one of format 2, inside the caller's transaction. */
export function upgradeFormat1(sql: Statements): void {
  for (const table of ['entries', 'parkings', 'types']) {
    sql.exec(`ALTER TABLE ${table} ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0`);
  }
  const former = new Map(
    sql
      .rows<[string, string]>('SELECT name, description FROM types')
      .map(([name, json]) => [name, JSON.parse(json) as FormerType]),
  );
  const lastStamp = sql.number('SELECT last_stamp FROM clock');
  const records = new Map<string, TypeRecord>(
    [...former].map(([name, { lineage }]) => [name, { lineage, counts: noCounts(), lastStamp }]),
  );

  const next = 'SELECT sequence, CAST(body AS BLOB) FROM entries WHERE sequence > ? ORDER BY sequence LIMIT 1';
  for (let row, after = 0; ([row] = sql.rows<[number, Buffer]>(next, [after])), row; after = row[0]) {
    const [sequence, body] = row;
    const fields: unknown = body[0] === '['.charCodeAt(0) ? JSON.parse(body.toString()) : deserialize(body);
    const [typeName, , , , isInstance, properties] = fields as [string, number, number, number, boolean, Properties];
    const { idProperty } = former.get(typeName)!;
    const record = records.get(typeName)!;
    record.counts.written++;
    // Format 1 does not say whether an id was declared. It stays fixed unless the usual rule gives the same ids.
    if (isInstance || usualIdPropertyOf(properties) !== idProperty) records.set(typeName, { ...record, idProperty });
    sql.run('UPDATE entries SET checksum = ? WHERE sequence = ?', [checksumOf(sequence, body), sequence]);
  }
  for (const [sequence, parking] of sql.rows<[number, string]>('SELECT sequence, parking FROM parkings')) {
    sql.run('UPDATE parkings SET checksum = ? WHERE sequence = ?', [checksumOf(sequence, parking), sequence]);
  }
  for (const [name, record] of records) {
    const json = JSON.stringify(record);
    sql.run('REPLACE INTO types VALUES (?, ?, ?)', [name, json, checksumOf(name, json)]);
  }
  sql.exec('DROP TABLE clock');
}
