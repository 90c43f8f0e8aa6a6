import type { Command } from 'commander';
import { STANDARD_INPUT } from './feed/source.js';
import { splitPair } from './placeholders.js';
import type { WatchFlags } from './watch/watch-unit.js';

/** With `--watch`, the command does not run the unit itself: it runs it in one process after another. */
export function addWatchOption(run: Command): void {
  run.option('--watch', "restart in order when the unit's configuration or code changes");
  run.on('option:watch', () =>
    run.action(async (path: string, flags: WatchFlags) => {
      if (flags.feed?.some((feed) => splitPair(feed)?.[1] === STANDARD_INPUT)) {
        run.error('error: --watch feeds again at each restart, which standard input does not allow');
      }
      const args = process.argv.slice(2).filter((arg) => arg !== '--watch');
      const { watchUnit } = await import('./watch/watch-unit.js');
      process.exitCode = await watchUnit(path, flags, args);
    }),
  );
}
