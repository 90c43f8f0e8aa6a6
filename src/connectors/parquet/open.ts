import type { Logger } from '../../common/logger.js';
import { missingPackages } from '../shared/missing-packages.js';
import { ParquetArchive } from './archive.js';
import { FolderStorage } from './folder-storage.js';
import type { ParquetSettings } from './options.js';

/** Later releases of the AWS SDK need Node.js 22. */
const PACKAGES = { writer: 'hyparquet-writer@0.17', s3: '@aws-sdk/client-s3@3.1194' };

export async function openParquetArchive(settings: ParquetSettings, logger: Logger): Promise<ParquetArchive> {
  const { s3, location } = settings;
  const [writer, client] = await Promise.all([
    installed(import('./encoder.js')),
    s3 && installed(import('./s3-storage.js')),
  ]);
  const missing = [...(writer ? [] : [PACKAGES.writer]), ...(s3 && !client ? [PACKAGES.s3] : [])];
  if (missing.length > 0) throw missingPackages(`A package that writes to ${location}`, missing);
  return new ParquetArchive(s3 ? new client!.S3Storage(s3, location) : new FolderStorage(location), settings, logger);
}

function installed<Module>(loading: Promise<Module>): Promise<Module | undefined> {
  return loading.catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ERR_MODULE_NOT_FOUND') return undefined;
    throw error;
  });
}
