import type { Logger } from '../../common/logger.js';
import { type OptionalPackage, withPackages } from '../../common/optional-packages.js';
import { ParquetArchive } from './archive.js';
import { FolderStorage } from './folder-storage.js';
import type { ParquetSettings } from './options.js';

export async function openParquetArchive(settings: ParquetSettings, logger: Logger): Promise<ParquetArchive> {
  const { s3, location } = settings;
  const packages: OptionalPackage[] = s3 ? ['hyparquet-writer', '@aws-sdk/client-s3'] : ['hyparquet-writer'];
  const loading = Promise.all([import('./encoder.js'), s3 && import('./s3-storage.js')]);
  const [, client] = await withPackages(`Writing Parquet to ${location}`, packages, loading);
  return new ParquetArchive(s3 ? new client!.S3Storage(s3, location) : new FolderStorage(location), settings, logger);
}
