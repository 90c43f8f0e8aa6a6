import { once } from 'node:events';
import type { Stats } from 'node:fs';
import { basename, join, relative, resolve, sep } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { type FSWatcher, watch } from 'chokidar';
import { messageOf } from '../../common/errors.js';
import type { Logger } from '../../common/logger.js';

/** Configuration and code. Whatever else changes in a unit's folder is taken for its data. */
const SOURCE = /(?<!\.(test|spec))\.(xml|xsd|properties|[mc]?js|m?ts)$/;
/** An editor or a checkout changes several files in one go. They count as one change, ended by this long a pause. */
const PAUSE = 150;

interface Watched {
  readonly roots: readonly string[];
  /** Further files, wherever they are and whatever they are called. */
  readonly files: readonly string[];
  readonly dataDir: string | undefined;
}

/** The changes to a unit's files, none of which is missed between two calls of `next`. */
export class Changes {
  readonly #changed = new Set<string>();
  #count = 0;

  static async watch({ roots, files, dataDir }: Watched, logger: Logger): Promise<Changes> {
    const named = [...roots, ...files.map((file) => resolve(file))];
    const data = dataDir && resolve(dataDir);
    // Elsewhere a JSON file may be one that the unit writes, which would restart it for ever.
    const isSource = (path: string): boolean =>
      SOURCE.test(path) || (path.endsWith('.json') && roots.some((root) => path.startsWith(join(root, 'src', sep))));
    const ignored = (path: string, stats?: Stats): boolean => {
      if (named.some((wanted) => !relative(path, wanted).startsWith('..'))) return false;
      const name = basename(path);
      return path === data || name === 'node_modules' || name.startsWith('.') || (!!stats?.isFile() && !isSource(path));
    };
    const watcher = watch(named, { ignored, ignoreInitial: true, ignorePermissionErrors: true });
    watcher.on('error', (error) => logger.warn({}, `Some changes will go unnoticed: ${messageOf(error)}`));
    await new Promise<void>((ready) => watcher.once('ready', ready));
    return new Changes(watcher);
  }

  private constructor(private readonly watcher: FSWatcher) {
    watcher.on('all', (event, path) => {
      if (event === 'addDir' || event === 'unlinkDir') return;
      this.#changed.add(relative('.', path));
      this.#count++;
    });
  }

  /** The files that have changed since the last call, once there are any. None if `signal` aborts first. */
  async next(signal: AbortSignal): Promise<string[]> {
    while (this.#changed.size === 0 && !signal.aborted) await once(this.watcher, 'all', { signal }).catch(() => {});
    for (let seen = -1; seen !== this.#count && !signal.aborted;) {
      seen = this.#count;
      await delay(PAUSE);
    }
    const changed = signal.aborted ? [] : [...this.#changed];
    this.#changed.clear();
    return changed;
  }

  close(): Promise<void> {
    return this.watcher.close();
  }
}
