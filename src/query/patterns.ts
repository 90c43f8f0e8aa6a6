import { createRequire } from 'node:module';
import type * as Re2 from 're2js';
import { messageOf } from '../common/errors.js';
import { memoize } from './memoize.js';
import { QueryError } from './query-error.js';

// Matching costs at most the text's length times the pattern's size, so these bound the work for each character.
const MAX_LENGTH = 1000;
const MAX_INSTRUCTIONS = 2000;

const LIKE_TOKEN = /\\[%_\\]|./gsu;

type Matcher = (text: string) => boolean;

/** Tests a whole text against a pattern, in time linear in the text. Throws a QueryError for a bad pattern. */
export function matcherOf(kind: 'like' | 'rlike', pattern: string): Matcher {
  if (pattern.length > MAX_LENGTH) throw new QueryError(`A pattern has at most ${MAX_LENGTH} characters`);
  return kind === 'like' ? likeMatcher(pattern) : regexMatcher(pattern);
}

/** The pieces between `%` signs have fixed lengths, so the first place where each one fits is the best. */
const likeMatcher = memoize(200, (pattern): Matcher => {
  const sources = [''];
  for (const [token] of pattern.matchAll(LIKE_TOKEN)) {
    if (token === '%') sources.push('');
    else sources[sources.length - 1] += token === '_' ? '.' : literal(token);
  }
  sources[sources.length - 1] += '$';
  const pieces = sources.map((source, index) => new RegExp(source, index === 0 ? 'suy' : 'sug'));
  if (pieces.length > 1 && sources.at(-1) === '$') pieces.pop();
  return (text) => {
    let position = 0;
    for (const piece of pieces) {
      piece.lastIndex = position;
      if (!piece.test(text)) return false;
      position = piece.lastIndex;
    }
    return true;
  };
});

function literal(token: string): string {
  const character = token.startsWith('\\') ? token.slice(-1) : token;
  return `\\u{${character.codePointAt(0)!.toString(16)}}`;
}

const regexMatcher = memoize(50, (pattern): Matcher => {
  const regex = compileRegex(pattern);
  if (regex.programSize() > MAX_INSTRUCTIONS) {
    throw new QueryError(`The pattern repeats too much: it needs more than ${MAX_INSTRUCTIONS} instructions`);
  }
  return (text) => regex.testExact(text);
});

function compileRegex(pattern: string): Re2.RE2JS {
  const { RE2JS } = createRequire(import.meta.url)('re2js') as typeof Re2;
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    throw new QueryError(`RLIKE takes RE2 syntax (${messageOf(error)})`);
  }
}
