import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { latestIn, startParquetReader } from '../../support/parquet-reader.ts';
import { serverOrSkip } from '../../support/servers/index.ts';

export const withoutOwnColumns = ({ _spaceunit_id, _spaceunit_stamp, ...properties }) => properties;

/** The paths of a folder's Parquet files that hold rows. */
export const dataFiles = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((path) => /part-[^/]*\.parquet$/.test(path));

/** The readers, and temporary folders, for the enclosing suite. */
export function useReaders() {
  const folders = [];
  const readers = {
    duckdb: undefined as never,
    pyarrow: undefined as never,
    stop: undefined as never,

    newFolder() {
      folders.push(mkdtempSync(join(tmpdir(), 'spaceunit-parquet-')));
      return folders.at(-1);
    },

    /** The latest version of each id, by the manual's query. */
    latest: async (folder: string) => (await readers.duckdb(latestIn(folder))).rows.map(withoutOwnColumns),
  };
  before(async function () {
    Object.assign(readers, await serverOrSkip(this, startParquetReader));
  });
  after(async () => {
    await readers.stop?.();
    for (const folder of folders) rmSync(folder, { recursive: true, force: true });
  });
  return readers;
}
