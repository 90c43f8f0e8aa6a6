/*
 * Writes the attributes of built-in elements from the declarations of their options. An XSD asks for them with
 *
 *     <!-- Generated from WIDGET_OPTIONS; except a b; optional c; required d; spelt e=other-name -->
 *     <!-- End of generated attributes -->
 *
 * `only` is the opposite of `except`. What the unit supplies, and what needs a child element, gets no attribute.
 */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { hyphenated, readDeclarations, spelledDefault } from './declarations.ts';

const FOLDER = fileURLToPath(new URL('../../schemas', import.meta.url));
const REGION = /^( *)(<!-- Generated from ([^]*?) -->\n)[^]*?( *<!-- End of generated attributes -->)/gm;
const CLAUSES = ['only', 'except', 'optional', 'required', 'spelt'];

const escape = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;');

function canBeAttribute({ type, class: base, methods, suppliedByUnit }) {
  return !suppliedByUnit && !['list', 'record'].includes(type) && (type !== 'object' || base || methods);
}

function typeOf({ type, min, max, mayBeEmpty }) {
  if (type === 'integer') return max === 65_535 ? 'beans:port' : min > 0 ? 'beans:positive' : 'beans:count';
  if (['flag', 'milliseconds', 'seconds'].includes(type)) return `beans:${type}`;
  return mayBeEmpty ? 'xs:string' : 'beans:name';
}

function choiceLines(choices) {
  return [
    '<xs:simpleType><xs:union memberTypes="beans:placeholder"><xs:simpleType><xs:restriction base="xs:token">',
    ...choices.map((choice) => `  <xs:enumeration value="${escape(choice)}"/>`),
    '</xs:restriction></xs:simpleType></xs:union></xs:simpleType>',
  ];
}

function attributeLines(name, option, description, isRequired) {
  const { facts } = option;
  const usual = spelledDefault(option);
  const type = facts.choices ? '' : ` type="${typeOf(facts)}"`;
  const use = isRequired ? ' use="required"' : usual === undefined ? '' : ` default="${escape(usual)}"`;
  const root = facts.type === 'path' ? " A relative path starts at the unit's root." : '';
  const words = escape(description.replaceAll('`', '')) + root;
  const content = [
    '<xs:annotation><xs:documentation>',
    ...words.match(/\S.{0,100}(?= |$)/g).map((line) => `  ${line}`),
    '</xs:documentation></xs:annotation>',
    ...(facts.choices ? choiceLines(facts.choices) : []),
  ];
  return [`<xs:attribute name="${name}"${type}${use}>`, ...content.map((line) => `  ${line}`), '</xs:attribute>'];
}

function regionLines(request, { declarations, descriptions }) {
  const [[source], ...clauses] = request.split(';').map((clause) => clause.trim().split(/\s+/));
  const declaration = declarations.get(source);
  if (!declaration) throw new Error(`No file in src exports the declaration ${source}`);
  for (const [clause, ...names] of clauses) {
    const stray = CLAUSES.includes(clause) ? names.find((name) => !(name.split('=')[0] in declaration)) : clause;
    if (stray) throw new Error(`"${stray}" means nothing in "${request}"`);
  }
  const asked = Object.fromEntries(clauses.map(([clause, ...names]) => [clause, names]));
  const { only = Object.keys(declaration), except = [], optional = [], required = [], spelt = [] } = asked;
  const spellings = Object.fromEntries(spelt.map((pair) => pair.split('=')));
  return only
    .filter((name) => canBeAttribute(declaration[name].facts) && !except.includes(name))
    .flatMap((name) => {
      const option = declaration[name];
      if (!descriptions.has(option)) throw new Error(`${source}.${name} needs a doc comment`);
      const isRequired = required.includes(name) || (option.facts.required && !optional.includes(name));
      return attributeLines(spellings[name] ?? hyphenated(name), option, descriptions.get(option), isRequired);
    });
}

/** Each bundled XSD, with its text as it is and as the declarations would have it. */
export async function bundledSchemas() {
  const declared = await readDeclarations();
  return readdirSync(FOLDER).map((name) => {
    const file = join(FOLDER, name);
    const present = readFileSync(file, 'utf8').replaceAll('\r\n', '\n');
    const generated = present.replace(REGION, (_, indent, start, request, end) => {
      const lines = regionLines(request, declared).map((line) => `${indent}${line}\n`);
      return indent + start + lines.join('') + end;
    });
    return { file, present, generated };
  });
}
