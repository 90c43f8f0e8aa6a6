import { distance } from 'fastest-levenshtein';
import { getOrAdd } from '../common/collections.js';

const SECRET_WORD = /^(pass|pwd|\w*(passwd|passphrase|password|secret)|token|credentials?|apikey|accesskey)$/;
const NAME_AND_EQUALS = /(?<![\w:.-])([\w:.-]+)\s*=\s*/g;
// A quoted value runs to the quote that a blank or the tag's end follows, in case it holds a stray quote.
const VALUE = /(["'])([^]{0,4096}?)(?:\1(?=[\s/>]|$)|$)|["']?([^"'<\n]*)/dy;
const QUOTED_NAME = /=\s*["']([\w.-]+)["']/g;
const VALUE_OR_TEXT = /\s([\w:.-]+)\s*=\s*(?:"([^"]*)|'([^']*))|<!\[CDATA\[([^]*?)(?:\]\]>|$)|>([^<]+)/dg;
const NAMING_ATTRIBUTE = /^(id|name|key|ref|bean|class|type|index|property|path|[\w-]+-(ref|method))$/;
const URI_PASSWORD = /(?::\/\/[^\s:/"']*:|:thin:\w+\/)([^\n"]{1,1024})@/dg;
// In a sentence, a URL is over at the blank after its host and path. A later @ belongs to the sentence.
const URL_IN_SENTENCE =
  /((?:^[\w+]{1,20}:\/\/|[\w:,.] [\w+]{1,20}:\/\/(?:[^\s/]{0,1024}@)?)[\w.-]+(?:(?::\d+)?,[\w.-]+)*(?::\d+)?\/[^\s@]{0,1024}) /g;
const PLACEHOLDER_DEFAULT = /\$\{([\w.-]+):([^}\n]*)/dg;
const LONGEST_HOLDER = 8192;

type Range = readonly [start: number, end: number];

/** Whether a name ends in a word for a secret. A misspelt one counts: its line is the very one that gets shown. */
export function isSecretName(name: string): boolean {
  const words = name.slice(-64).match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g) ?? [];
  return [words.slice(-1), words.slice(-2)]
    .map((last) => last.join('').toLowerCase())
    .some((word) => SECRET_WORD.test(word) || (word.length > 5 && distance(word, 'password') <= 2));
}

/** Overwrites passwords with asterisks, keeping every line and column. The text need not be well-formed XML. */
export function maskSecrets(text: string): string {
  const verdicts = new Map<string, boolean>();
  const isSecret = (name: string): boolean => getOrAdd(verdicts, name, () => isSecretName(name));
  const ranges = [...assignedSecrets(text, isSecret), ...heldSecrets(text, isSecret), ...embeddedSecrets(text)];
  let masked = '';
  for (const [start, end] of ranges.sort((a, b) => a[0] - b[0])) {
    if (end <= masked.length || /^\s*\$\{[\w.-]+\}\s*$/.test(text.slice(start, end))) continue;
    masked += text.slice(masked.length, start);
    masked += text.slice(masked.length, end).replace(/\S/g, '*');
  }
  return masked + text.slice(masked.length);
}

/** `password="…"`, and `password=…` in a query string or a properties text. */
function* assignedSecrets(text: string, isSecret: typeof isSecretName): Iterable<Range> {
  let covered = 0;
  for (const { 0: assignment, 1: name = '', index } of text.matchAll(NAME_AND_EQUALS)) {
    if (index < covered || !isSecret(name)) continue;
    VALUE.lastIndex = index + assignment.length;
    const { 2: quoted, 3: bare } = VALUE.exec(text)?.indices ?? [];
    const range = quoted ?? bare;
    if (range) yield range;
    covered = range?.[1] ?? covered;
  }
}

/** The values inside an element such as `<property name="password">` or `<prop key="db.password">`. */
function* heldSecrets(text: string, isSecret: typeof isSecretName): Iterable<Range> {
  let covered = 0;
  for (const { 1: name = '', index } of text.matchAll(QUOTED_NAME)) {
    if (index < covered || !isSecret(name)) continue;
    const start = Math.max(covered, text.lastIndexOf('<', index));
    const holder = elementAt(text.slice(start, index + LONGEST_HOLDER));
    for (const { 1: attribute = '', indices = [] } of holder.matchAll(VALUE_OR_TEXT)) {
      if (NAMING_ATTRIBUTE.test(attribute)) continue;
      for (const range of indices.slice(2)) if (range) yield [start + range[0], start + range[1]];
    }
    covered = start + holder.length;
  }
}

function elementAt(text: string): string {
  const [startTag = '', tag = ''] = /^<([^\s/>]*)(?:"[^"]*"|'[^']*'|[^>"'])*>/.exec(text) ?? [];
  if (startTag.endsWith('/>')) return startTag;
  const end = text.indexOf(`</${tag}`);
  return end < 0 ? text : text.slice(0, end);
}

/** `scheme://user:password@host` and `${db.password:default}`. */
function* embeddedSecrets(text: string): Iterable<Range> {
  const apart = text.replace(URL_IN_SENTENCE, '$1\n');
  for (const { indices } of apart.matchAll(URI_PASSWORD)) if (indices?.[1]) yield indices[1];
  for (const { 1: key = '', indices } of text.matchAll(PLACEHOLDER_DEFAULT)) {
    if (indices?.[2] && isSecretName(key)) yield indices[2];
  }
}
