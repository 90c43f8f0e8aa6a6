import {
  NO_TTL,
  PARQUET_ARCHIVE_OPTIONS,
  ParquetArchiveOperationHandler,
  type ParquetArchiveOptions,
} from '../../archive/handlers/parquet-handler.js';
import { parquetSettings } from '../../connectors/parquet/options.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { builtIn, unsupported } from '../built-in.js';
import { knownOptions } from '../static-values.js';

function parquetLocation(options: BuiltInOptions): string | undefined {
  const known = knownOptions<ParquetArchiveOptions>(options);
  return known && parquetSettings(known, options.context.settings.root).location;
}

export const parquetHandler = builtIn({
  classNames: ['spaceunit#ParquetArchiveOperationHandler'],
  type: ParquetArchiveOperationHandler,
  options: PARQUET_ARCHIVE_OPTIONS,
  unimplemented: { ttl: unsupported(NO_TTL) },
  check: parquetLocation,
  location: parquetLocation,
  create(options: ParquetArchiveOptions, { root, logger }) {
    const { s3, location } = parquetSettings(options, root);
    return new ParquetArchiveOperationHandler({ ...options, url: s3 ? options.url : location, logger });
  },
});
