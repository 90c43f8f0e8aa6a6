import { XMLParser } from 'fast-xml-parser';
import { LIMITS } from '../limits.js';
import { Problem } from '../problem.js';
import type { SourceFile } from '../source-file.js';
import { type AttributeNode, type ElementNode, splitTag } from './node.js';
import { ASIDES, TOO_DEEP } from './well-formed.js';

/** An element, a text or a CDATA section, as fast-xml-parser gives it. */
type Parsed = Record<string | symbol, unknown>;

const POSITION = XMLParser.getMetaDataSymbol() as unknown as symbol;
const TAG = /<([^\s/>]+)/y;
const ATTRIBUTE = /(\s+)([^\s=/>]+)\s*=\s*(?:"([^"]*)"|'([^']*)')/y;
const UP_TO_TEXT = /\s*\/?>?(?:\s+|<!--[^]*?-->|<\/[^>]*>)*/y;
const ENTITIES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };

// The parser tells where an element is, but not where its attributes are, so those are read from the start tag.
const parser = new XMLParser({
  preserveOrder: true,
  captureMetaData: true,
  ignoreAttributes: true,
  ignoreDeclaration: true,
  ignorePiTags: true,
  parseTagValue: false,
  trimValues: false,
  processEntities: false,
  cdataPropName: '#cdata',
  maxNestedTags: 1000,
  jPath: false,
  // It refuses tags such as <constructor>, which users do write.
  transformTagName: (tag) => `_${tag}`,
});

/** The located tree of a well-formed file, with prefixes resolved. */
export function parseTree(source: SourceFile): ElementNode {
  // The parser would look for the end of a quote inside a processing instruction.
  const text = source.text.replace(ASIDES, (aside) =>
    aside[1] === '?' ? `<?x${' '.repeat(aside.length - 5)}?>` : aside,
  );
  const root = (parser.parse(text) as Parsed[]).find((node) => POSITION in node)!;
  return toElement(source, root, new Map(), 1);
}

function toElement(source: SourceFile, parsed: Parsed, outer: ElementNode['prefixes'], depth: number): ElementNode {
  const { startIndex } = parsed[POSITION] as { startIndex: number };
  const location = source.locate(startIndex);
  if (depth > LIMITS.elementDepth) throw new Problem(TOO_DEEP, undefined, location);

  const { tag, stated, end } = readStartTag(source, startIndex);
  if (stated.length > LIMITS.attributes) {
    throw new Problem(`<${tag}> has more attributes than the limit of ${LIMITS.attributes}`, undefined, location);
  }
  const declared = stated.filter(isPrefixDeclaration);
  const prefixes = declared.length === 0 ? outer : new Map([...outer, ...declared.map(byPrefix)]);
  const attributes = stated.filter((attribute) => !isPrefixDeclaration(attribute));
  for (const attribute of attributes) {
    const [prefix] = splitTag(attribute.tag);
    if (prefix !== '') attribute.namespace = prefixes.get(prefix)?.value ?? prefix;
  }

  const [prefix, name] = splitTag(tag);
  const namespace = prefixes.get(prefix)?.value ?? '';
  const element: ElementNode = { namespace, name, tag, attributes, children: [], text: '', location, prefixes };
  let contentOffset = end;
  for (const node of Object.values(parsed).find(Array.isArray) as Parsed[]) {
    if (POSITION in node) {
      element.children.push(toElement(source, node, prefixes, depth + 1));
      contentOffset = (node[POSITION] as { endIndex?: number }).endIndex ?? contentOffset;
      continue;
    }
    const text = textOf(node);
    element.text += text;
    if (!element.textLocation && text.trim() !== '') {
      element.textLocation = source.locate(contentOffset + matchAt(UP_TO_TEXT, source.text, contentOffset)![0].length);
    }
  }
  return element;
}

function readStartTag(source: SourceFile, start: number): { tag: string; stated: AttributeNode[]; end: number } {
  const [opening, tag = ''] = matchAt(TAG, source.text, start)!;
  const stated: AttributeNode[] = [];
  let end = start + opening.length;
  for (let found; (found = matchAt(ATTRIBUTE, source.text, end)); end += found[0].length) {
    const [, blanks = '', name = '', double, single = ''] = found;
    const value = decode((double ?? single).replace(/[\t\n]/g, ' '));
    const location = source.locate(end + blanks.length);
    stated.push({ namespace: '', name: splitTag(name)[1], tag: name, value, location });
  }
  return { tag, stated, end };
}

function textOf(node: Parsed): string {
  const [section] = (node['#cdata'] ?? []) as { '#text': string }[];
  return section ? section['#text'] : decode((node['#text'] ?? '') as string);
}

function decode(text: string): string {
  if (!text.includes('&')) return text;
  return text.replace(/&(#?)(\w+);/g, (_, numeric, name: string) =>
    numeric ? String.fromCodePoint(Number(`0${name}`)) : ENTITIES[name]!,
  );
}

function isPrefixDeclaration({ tag }: AttributeNode): boolean {
  return tag === 'xmlns' || tag.startsWith('xmlns:');
}

function byPrefix(declaration: AttributeNode): [string, AttributeNode] {
  return [declaration.tag.slice('xmlns:'.length), declaration];
}

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}
