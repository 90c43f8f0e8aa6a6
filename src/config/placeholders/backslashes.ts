import { parseLines } from 'dot-properties';
import type { Diagnostics, SourceLocation } from '../../common/diagnostic.js';

const ESCAPES = /\\(u[\da-fA-F]{4}|[^]?)/g;
const KNOWN_ESCAPE = /^(?:u.{4}|[tnrf\\=:#! \t\r\n])$/;
/** One backslash after a drive, or after the `.` or `..` that a value begins with. */
const WINDOWS_PATH = /(?<=[=:\s/](?:[a-zA-Z]\\?:)|= *\.\.?)\\(?!\\)/y;
/** As in `data\tweets`, or in `data\` above the next key. */
const MAYBE_A_PATH = /\\(?:[tnrf][\p{L}\d]|\n[\w.-]+ *=)/uy;
const ADVICE = 'Write a backslash twice, or use / in a path.';
/** Of each kind. Finding a place reads the file up to it. */
const MOST_REPORTS = 20;

/** Java's format drops a backslash that escapes nothing. Messages leave the value out, as it may be a password. */
export function checkBackslashes(text: string, diagnostics: Diagnostics, locate: (offset: number) => SourceLocation) {
  if (!text.includes('\\')) return;
  let [errors, warnings] = [0, 0];
  for (const { type, range } of parseLines(text, true)) {
    if (type !== 'PAIR') continue;
    const pair = text.slice(range[0], range.at(-1));
    const escapes = [...pair.matchAll(ESCAPES)];
    const isAt = (pattern: RegExp, index: number): boolean => ((pattern.lastIndex = index), pattern.test(pair));
    const lost = escapes.find(({ 1: code, index }) => !KNOWN_ESCAPE.test(code!) || isAt(WINDOWS_PATH, index));
    const doubtful = escapes.find(({ index }) => isAt(MAYBE_A_PATH, index));
    if (lost && errors++ < MOST_REPORTS) {
      diagnostics.error(locate(range[0] + lost.index), 'this backslash would be lost from the value', ADVICE);
    } else if (doubtful && !lost && warnings++ < MOST_REPORTS) {
      diagnostics.warning(locate(range[0] + doubtful.index), 'this backslash is read as an escape', ADVICE);
    }
  }
}
