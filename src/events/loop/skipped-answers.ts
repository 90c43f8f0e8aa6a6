import { isDeepStrictEqual } from 'node:util';
import type { Condition } from '../../query/syntax.js';
import type { LoopSettings } from './loop-settings.js';

/**
 * Gives what to call when an answer of a dynamic template that found nothing is replaced. In GigaSpaces a take would
 * have waited with it, so a provider that counts is warned of. One that follows the clock has a range, and skips nothing.
 */
export function skipWatcher({ name, logger }: LoopSettings): (before: Condition, after: Condition) => void {
  let inARow = 0;
  let hasWarned = false;
  return (before, after) => {
    if (hasWarned) return;
    inARow = hasRange(after) || isDeepStrictEqual(before, after) ? 0 : inARow + 1;
    if (inARow < 2) return;
    hasWarned = true;
    logger.warn(
      { container: name },
      `The dynamic template of ${name} moves on while nothing matches, so entries that come later for its earlier ` +
        'answers stay in the space. An idle container asks at least every 250 ms, where a take in GigaSpaces waits ' +
        'for receive-timeout. Move on when an entry is handled, and not when the template is asked for.',
    );
  };
}

function hasRange(condition: Condition): boolean {
  if ('conditions' in condition) return condition.conditions.some(hasRange);
  return condition.kind === 'between' || (condition.kind === 'compare' && condition.operator !== '=');
}
