import { closeSync, fsyncSync, mkdirSync, mkdtempSync, openSync, readdirSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { ParquetArchiveOperationHandler } from 'spaceunit';
import { startParquetReader } from '../../support/parquet-reader.js';
import { inBatches } from '../load.js';

export const count = 600_000;
/** A batch is a file with one row group. The handler keeps its own defaults, as it takes no batch size. */
export const settings = [
  { batch: 20_000, concurrency: 1 },
  { batch: 65_536, concurrency: 1 },
  { batch: 300_000, concurrency: 1 },
];

export async function start() {
  const address = mkdtempSync(join(tmpdir(), 'spaceunit-bench-'));
  const reader = await startParquetReader();
  return {
    title: 'Parquet in a folder, hyparquet-writer with declared types and Snappy, each file synced',
    address,
    async countAndClear() {
      const { rows } = await reader.duckdb(`SELECT count(*) AS n FROM '${address}/Tweet/*.parquet'`);
      for (const name of readdirSync(address)) rmSync(join(address, name), { recursive: true });
      return rows[0].n;
    },
    async stop() {
      await reader.stop();
      rmSync(address, { recursive: true });
    },
  };
}

export function bare(folder, setting) {
  mkdirSync(join(folder, 'Tweet'));
  let files = 0;
  const store = (tweets) => {
    const columnData = [
      { name: 'Id', type: 'STRING', data: tweets.map((t) => t.Id) },
      { name: 'Text', type: 'STRING', data: tweets.map((t) => t.Text) },
      { name: 'FromUser', type: 'STRING', data: tweets.map((t) => t.FromUser) },
      { name: 'Lang', type: 'STRING', data: tweets.map((t) => t.Lang) },
      { name: 'Retweets', type: 'INT32', data: tweets.map((t) => t.Retweets) },
      { name: 'Processed', type: 'BOOLEAN', data: tweets.map((t) => t.Processed) },
      { name: 'Timestamp', type: 'INT64', data: tweets.map((t) => BigInt(t.Timestamp)) },
    ];
    const file = openSync(join(folder, 'Tweet', `${++files}.parquet`), 'wx');
    writeSync(file, new Uint8Array(parquetWriteBuffer({ columnData, rowGroupSize: tweets.length })));
    fsyncSync(file);
    closeSync(file);
  };
  return (tweets) => inBatches(tweets, setting, store);
}

export const handler = (url) => new ParquetArchiveOperationHandler({ url });
