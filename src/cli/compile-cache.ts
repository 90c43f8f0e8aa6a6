import { lstatSync, mkdirSync } from 'node:fs';
import Module from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Node.js 20 lacks it. */
interface CompileCache {
  readonly enableCompileCache?: (folder: string) => unknown;
}

/**
 * Has Node.js keep what it compiles from here on, which it checks against the source at each use. Its own default is a
 * folder that any user may have made first, and whoever can write to the cache can run code in this process.
 */
export function enableCompileCache(): void {
  const { enableCompileCache: enable } = Module as CompileCache;
  if (!enable || process.env.NODE_DISABLE_COMPILE_CACHE) return;
  // Windows has no such ids, and gives each user a temporary folder.
  const user = process.geteuid?.();
  const folder = join(tmpdir(), `spaceunit-compiled-${user ?? 0}`);
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const { uid, mode } = lstatSync(folder);
    if (user === undefined || (uid === user && (mode & 0o077) === 0)) enable(folder);
  } catch {
    // With no folder to write to, the start only takes longer.
  }
}
