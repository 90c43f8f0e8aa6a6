import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { latestIn, startParquetReader } from '../../support/parquet-reader.js';
import { startS3 } from '../../support/servers/s3.js';

export async function startParquetArchive() {
  const server = await startS3();
  const { endpoint, accessKeyId, secretAccessKey } = server.access;
  return Object.assign(server, {
    properties: {
      's3.url': `s3://${server.bucket}/chaos`,
      's3.endpoint': endpoint,
      's3.key': accessKeyId,
      's3.secret': secretAccessKey,
    },

    /** By the manual's query, in DuckDB. Half a file would fail it. */
    async *rowsOf(type) {
      const folder = join(server.folder, 'download');
      await server.download(`chaos/${type}/`, folder);
      const reader = await startParquetReader();
      try {
        const { rows } = await reader.duckdb(latestIn(folder));
        for (const { _spaceunit_id, _spaceunit_stamp, ...row } of rows) yield row;
      } finally {
        await reader.stop();
        await rm(folder, { recursive: true });
      }
    },
  });
}
