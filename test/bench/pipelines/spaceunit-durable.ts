// The same with a data directory, so that each write and each commit is synced to disk before it is acknowledged.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { open as openSpace } from './spaceunit.js';

export { count } from './spaceunit.js';

export function open(addresses, setting) {
  const dataDir = mkdtempSync(join(tmpdir(), 'spaceunit-bench-'));
  process.on('exit', () => rmSync(dataDir, { recursive: true }));
  return openSpace(addresses, setting, dataDir);
}
