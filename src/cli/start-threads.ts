import { readFileSync } from 'node:fs';
import { startEarly } from '../common/thread.js';
import { findUnit } from '../config/find-unit.js';

/**
 * Starts the threads that a run is likely to need, on another core while this thread loads and reads the units. A wrong
 * guess changes only how long the start takes.
 */
export function startThreads(
  paths: readonly string[],
  { grid, inMemory }: { grid?: string; inMemory?: boolean },
): void {
  if (grid !== undefined) return;
  if (!inMemory) startEarly(new URL('../space/stores/disk/file-thread.js', import.meta.url));
  if (paths.some(namesSqlite)) startEarly(new URL('../connectors/sqlite/thread.js', import.meta.url));
}

function namesSqlite(path: string): boolean {
  try {
    return readFileSync(findUnit(path).file).includes('sqlite');
  } catch {
    // The run reports what is wrong with the path.
    return false;
  }
}
