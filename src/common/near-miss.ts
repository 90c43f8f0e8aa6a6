import { distance } from 'fastest-levenshtein';

/** The candidate that `word` is most likely a misspelling of, if any is close enough. */
export function nearMiss(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(word.length / 3)) + 1;
  for (const candidate of candidates) {
    const edits = distance(word.toLowerCase(), candidate.toLowerCase());
    if (edits < bestDistance && edits < word.length && candidate !== word) [best, bestDistance] = [candidate, edits];
  }
  return best;
}

/** The near miss as a suggestion for a diagnostic. */
export function didYouMean(word: string, candidates: Iterable<string>): string | undefined {
  const meant = nearMiss(word, candidates);
  return meant === undefined ? undefined : `Did you mean "${meant}"?`;
}
