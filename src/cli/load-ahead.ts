import { readFileSync } from 'node:fs';
import { startEarly } from '../common/thread.js';
import { findUnit } from '../config/find-unit.js';

/**
 * Begins to load what a run is likely to need. Threads get ready on another core while this one reads the units.
 * Connectors load faster before a unit's classes: after them, each import goes through the hooks and
 * Node.js reads each file's source map. A wrong guess changes only how long the start takes.
 */
export function loadAhead(paths: readonly string[], { grid, inMemory }: { grid?: string; inMemory?: boolean }): void {
  if (grid !== undefined) return;
  const text = paths.map(configurationText).join();
  if (!inMemory) startEarly(new URL('../space/stores/disk/file-thread.js', import.meta.url));
  if (text.includes('sqlite')) startEarly(new URL('../connectors/sqlite/thread.js', import.meta.url));

  const imports: Promise<unknown>[] = [];
  if (text.includes('sqlite-archive-handler')) {
    imports.push(import('../connectors/sqlite/archive.js'), import('../connectors/sql/archive/archive.js'));
  }
  if (text.includes('mongo-archive-handler')) imports.push(import('../connectors/mongo/archive.js'));
  // One that fails is imported again when it is needed, and its error is reported then.
  void Promise.allSettled(imports);
}

function configurationText(path: string): string {
  try {
    return readFileSync(findUnit(path).file, 'utf8');
  } catch {
    // The run reports what is wrong with the path.
    return '';
  }
}
