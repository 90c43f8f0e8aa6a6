import { Problem } from '../../common/diagnostic.js';
import { NAMESPACES, SHORTCUT_NAMESPACES } from '../element.js';
import { LIMITS } from '../limits.js';
import type { SourceFile } from '../source-file.js';
import { type Libxml, parseWithLibxml } from './libxml.js';

export const TOO_DEEP = `elements are nested deeper than the limit of ${LIMITS.elementDepth}`;

/** Comments, CDATA sections and processing instructions: the places where markup is not markup. */
export const COMMENT_CDATA_OR_PI = /<!--[^]*?(?:-->|$)|<!\[CDATA\[[^]*?(?:\]\]>|$)|<\?[^]*?(?:\?>|$)/g;
const DOCTYPE = new RegExp(`${COMMENT_CDATA_OR_PI.source}|(<!DOCTYPE)`, 'gi');
const USUAL_URIS = new Map<string, string>([
  ...Object.entries({ ...NAMESPACES, ...SHORTCUT_NAMESPACES }),
  ['xsi', 'http://www.w3.org/2001/XMLSchema-instance'],
]);

type Message = (...names: string[]) => [message: string, suggestion?: string];

/** libxml2's findings in our words. None repeats a piece of a value, which could be a password. */
const MESSAGES: [RegExp, Message][] = [
  [
    /^Opening and ending tag mismatch: (\S+) line (\d+) and (\S+)/,
    (open, line, close) => [`</${close}> does not close <${open}> of line ${line}`, `Close <${open}> first.`],
  ],
  [
    /^Premature end of data in tag (\S+) line (\d+)/,
    (open, line) => [`<${open}> of line ${line} is never closed`, `Add </${open}>.`],
  ],
  [
    /^Namespace prefix (\S+) /,
    (prefix) => [
      `the prefix "${prefix}" is not declared`,
      `Add xmlns:${prefix}="${USUAL_URIS.get(prefix) ?? '…'}" to the root element.`,
    ],
  ],
  [/^(?:Namespaced )?Attribute (\S+) .*redefined/, (name) => [`the attribute "${name}" is given twice`, 'Remove one.']],
  [/^Unescaped '<'/, () => ['an attribute value holds "<", or lacks its closing quote', 'Write &lt; for "<".']],
  [/EntityRef|^Entity |CharRef/, () => ['"&" starts no entity that XML knows', 'Write &amp; for "&".']],
  [/^AttValue/, () => ['an attribute value is not in quotes', 'Write name="value", with straight quotes.']],
  [/^Specification mandates value/, () => ['an attribute has no value', 'Write name="value".']],
  [
    /^attributes construct|^Couldn't find end of Start|^error parsing attribute|^expected '>'/,
    () => ['this tag is broken', 'Look for a missing quote, blank or ">" just before this place.'],
  ],
  [/^StartTag: invalid/, () => ['"<" starts no tag', 'Write &lt; for "<".']],
  [/^Double hyphen/, () => ['a comment holds "--"', 'Comments cannot be nested, nor hold two hyphens in a row.']],
  [/^Comment not terminated/, () => ['a comment is never closed', 'Add -->.']],
  [/^CData section not finished/, () => ['a CDATA section is never closed', 'Add ]]>.']],
  [
    /^XML declaration allowed only/,
    () => ['<?xml …?> is not at the very start of the file', 'Remove whatever comes before it.'],
  ],
  [/^Extra content/, () => ['something follows the root element', 'Move it inside <beans>.']],
  [/^Document is empty|^Start tag expected/, () => ['this is not an XML file', 'It must hold a <beans> element.']],
  [/^Excessive depth/, () => [TOO_DEEP]],
  [/invalid Char|Char 0x|invalid character/i, () => ['XML does not allow this character', 'Remove it.']],
];

/** Throws for the first flaw in the syntax. What follows such a flaw cannot be read with any confidence. */
export function checkWellFormed(libxml: typeof Libxml, source: SourceFile): void {
  refuseDoctype(source);
  try {
    parseWithLibxml(libxml, source.text).dispose();
  } catch (error) {
    if (!(error instanceof libxml.XmlParseError)) throw error;
    const { message = 'Document is empty', line = 1, col = 1 } = error.details.find(({ level }) => level > 1) ?? {};
    const [pattern, reword] = MESSAGES.find(([known]) => known.test(message)) ?? [];
    const [ours, suggestion] = reword?.(...pattern!.exec(withPrefixes(message, line, source))!.slice(1)) ?? [
      'this is not well-formed XML',
    ];
    throw new Problem(ours, suggestion, source.at(Math.max(line, 1), Math.max(col, 1)));
  }
}

/** libxml2 names unbalanced tags without their prefixes. */
function withPrefixes(message: string, line: number, source: SourceFile): string {
  const spell = (name: string, opening: string, at: number): string => {
    const tags = source.at(at, 1).sourceLine?.match(/<\/?[^\s/<>]+/g) ?? [];
    const tag = tags.findLast((each) => each.startsWith(opening) && each.endsWith(`:${name}`));
    return tag?.replace(/^<\/?/, '') ?? name;
  };
  return message
    .replace(/(\S+) line (\d+)/, (_, name: string, at: string) => `${spell(name, '<', Number(at))} line ${at}`)
    .replace(/(?<=line \d+ and )\S+/, (name) => spell(name, '</', line));
}

function refuseDoctype(source: SourceFile): void {
  for (const { 1: doctype, index } of source.text.matchAll(DOCTYPE)) {
    if (!doctype) continue;
    const suggestion = `Remove it, and write <beans xmlns="${NAMESPACES.beans}">.`;
    throw new Problem('a DOCTYPE is not allowed', suggestion, source.locate(index));
  }
}
