import { XMLParser } from 'fast-xml-parser';
import { Problem } from '../../common/diagnostic.js';
import { LIMITS } from '../limits.js';
import { readText, SourceFile } from '../source-file.js';
import type { Libxml } from './libxml.js';
import { type ElementNode, type AttributeNode, splitTag } from './node.js';
import { checkWellFormed, COMMENT_CDATA_OR_PI, TOO_DEEP } from './well-formed.js';

/** The root element of an XML file. Throws a `Problem` if there is none to be had. */
export function readXml(libxml: typeof Libxml, file: string, { skipsDoctype = false } = {}): ElementNode {
  const { text: whole, undecoded } = readText(file);
  // One that declares anything of its own is still refused.
  const text = skipsDoctype ? whole.replace(/<!DOCTYPE[^[<>]*>/, (doctype) => doctype.replace(/./g, ' ')) : whole;
  const source = new SourceFile(file, text);
  if (text.includes(undecoded)) {
    throw new Problem(
      "these bytes are not text in the file's encoding",
      'Save the file as UTF-8, or name its encoding: <?xml version="1.0" encoding="ISO-8859-1"?>.',
      { ...source.locate(text.indexOf(undecoded)), sourceLine: undefined },
    );
  }
  checkWellFormed(libxml, source);
  return parseTree(source);
}

/** An element or a text, as fast-xml-parser gives it. An element's first key is `<` and its tag. */
interface Parsed {
  readonly '#text'?: string;
  readonly ':@'?: Record<string, string>;
  readonly [position: symbol]: { startIndex: number; endIndex: number };
}

const POSITION = XMLParser.getMetaDataSymbol() as unknown as symbol;
const MARKUP = new RegExp(`${COMMENT_CDATA_OR_PI.source}|(<[^"'>]+(?:(?:"[^"]*"|'[^']*')[^"'>]*)+)`, 'g');
const UP_TO_NAME = /\s*/y;
const UP_TO_VALUE_END = /[^"']+(?:"[^"]*"|'[^']*')/y;
const UP_TO_TEXT = /\s*\/?>?(?:\s+|<!--[^]*?-->|<\/[^>]*>)*/y;

const parser = new XMLParser({
  preserveOrder: true,
  captureMetaData: true,
  ignoreAttributes: false,
  ignorePiTags: true,
  parseTagValue: false,
  trimValues: false,
  // This is what turns on `&#233;`. A file with an entity of HTML, or a DOCTYPE, has been refused before.
  htmlEntities: true,
  maxNestedTags: 1000,
  jPath: false,
  // It refuses names such as "constructor", which users do write.
  transformTagName: (tag) => (tag.startsWith('<') ? tag : `<${tag}`),
  attributeNamePrefix: '@',
});

/** The located tree of a well-formed file, with prefixes resolved. */
function parseTree(source: SourceFile): ElementNode {
  // The parser keeps line breaks in an attribute, which XML reads as blanks, and it trips on a lone quote in `<?…?>`.
  const text = source.text.replace(MARKUP, (markup, tag) => {
    if (tag) return markup.replace(/[\t\n]/g, ' ');
    return markup[1] === '?' ? `<?x${' '.repeat(markup.length - 5)}?>` : markup;
  });
  const root = (parser.parse(text) as Parsed[]).find((node) => POSITION in node)!;
  return toElement(source, root, new Map(), 1);
}

function toElement(source: SourceFile, parsed: Parsed, outer: ElementNode['prefixes'], depth: number): ElementNode {
  const [opening, content] = Object.entries(parsed)[0] as [string, Parsed[]];
  const tag = opening.slice(1);
  const location = source.locate(parsed[POSITION]!.startIndex);
  const values = Object.entries(parsed[':@'] ?? {});
  if (depth > LIMITS.elementDepth) throw new Problem(TOO_DEEP, undefined, location);
  if (values.length > LIMITS.attributes) {
    throw new Problem(`<${tag}> has more attributes than the limit of ${LIMITS.attributes}`, undefined, location);
  }

  // The parser tells only where elements are, so this offset follows it through the attributes and the text.
  let offset = parsed[POSITION]!.startIndex + opening.length;
  const skip = (pattern: RegExp): number => {
    pattern.lastIndex = offset;
    return (offset = pattern.test(source.text) ? pattern.lastIndex : offset);
  };
  const stated = values.map(([key, value]): AttributeNode => {
    const [written, start] = [key.slice(1), skip(UP_TO_NAME)];
    skip(UP_TO_VALUE_END);
    return { namespace: '', name: splitTag(written)[1], tag: written, value, location: source.locate(start) };
  });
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
  for (const node of content) {
    const text = node['#text'];
    if (text === undefined) {
      element.children.push(toElement(source, node, prefixes, depth + 1));
      offset = node[POSITION]!.endIndex;
    } else {
      element.text += text;
      if (text.trim() !== '') element.textLocation ??= source.locate(skip(UP_TO_TEXT));
    }
  }
  return element;
}

function isPrefixDeclaration({ tag }: AttributeNode): boolean {
  return tag === 'xmlns' || tag.startsWith('xmlns:');
}

function byPrefix(declaration: AttributeNode): [string, AttributeNode] {
  return [declaration.tag.slice('xmlns:'.length), declaration];
}
