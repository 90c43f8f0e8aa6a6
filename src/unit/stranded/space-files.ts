import { existsSync, readdirSync } from 'node:fs';
import { unescape } from 'node:querystring';
import type { Logger } from '../../common/logger.js';
import { EmbeddedSpace } from '../../space/api/embedded-space.js';

const SUFFIX = '.space';
const SILENT: Logger = { debug() {}, info() {}, warn() {}, error() {} };

/** The names of the spaces that have a file in a data directory. */
export function spacesIn(dataDir: string): string[] {
  const files = existsSync(dataDir) ? readdirSync(dataDir).filter((file) => file.endsWith(SUFFIX)) : [];
  const names = files.map((file) => unescape(file.slice(0, -SUFFIX.length)));
  // Opening a name that does not lead back to its file would create another.
  return names.filter((name, at) => encodeURIComponent(name) + SUFFIX === files[at]).sort();
}

/** Opens the file of a space that the unit does not have, for as long as `work` takes. */
export async function withStoredSpace<T>(
  dataDir: string,
  name: string,
  work: (space: EmbeddedSpace) => Promise<T>,
): Promise<T> {
  const space = new EmbeddedSpace({ name, dataDir, logger: SILENT });
  try {
    await space.open();
    return await work(space);
  } finally {
    await space.destroy();
  }
}
