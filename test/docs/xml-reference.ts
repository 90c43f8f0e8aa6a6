import { fileURLToPath } from 'node:url';
import { NAMESPACES } from '#dist/config/element.js';
import { loadSchemas } from '#dist/config/schema/schemas.js';

export const REFERENCE_FILE = fileURLToPath(new URL('../../docs/xml-reference.md', import.meta.url));

const INTRODUCTION = `# XML reference

Every element and attribute that a configuration file may hold. \`npm run docs\` writes this page from the XSDs in
[schemas/](../schemas), and the options in those from their declarations in \`src\`.
[Validation](validation.md) covers placeholders, imports, limits and completion in an editor.

- Namespaces match by URI. The prefixes here are the usual ones, and any other works.
- Every attribute takes a \`\${placeholder}\`.
- "Has no effect here" marks a setting that is harmless to leave in, and gets one warning. "Not implemented" marks one that the schemas
  accept and that stops \`spaceunit run\` with an error.`;

const prefixOf = (namespace) => Object.entries(NAMESPACES).find(([, uri]) => uri === namespace)![0];
const tagOf = ({ namespace, name }) => (namespace === NAMESPACES.beans ? name : `${prefixOf(namespace)}:${name}`);
const escape = (text) => text.replace(/[\\*_<|$]/g, '\\$&').replace(/(?<=^|\s)@\w+/g, '`$&`');
const table = (header, rows) =>
  [header, header.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
const isEmpty = ({ attributes, children }) => attributes.size + children.size === 0;

/** The reference manual, as the schemas describe it. */
export async function xmlReference() {
  const { vocabulary } = await loadSchemas();
  const globals = [...vocabulary.globals.values()];

  // A child that several elements declare alike gets one section.
  const sections = new Map();
  const signature = (element) =>
    JSON.stringify([tagOf(element), element.documentation, [...element.attributes.keys()]]);
  for (const element of new Set([...globals, ...vocabulary.all])) {
    const section = sections.get(signature(element)) ?? { element, parents: new Set() };
    for (const parent of vocabulary.all)
      if ([...parent.children.values()].includes(element)) section.parents.add(parent);
    sections.set(signature(element), section);
  }
  const all = [...sections.values()];

  function titleOf(element) {
    const { parents } = sections.get(signature(element));
    const ambiguous = all.filter((other) => tagOf(other.element) === tagOf(element)).length > 1;
    return ambiguous && !globals.includes(element) ? `${tagOf(element)} in ${[...parents][0].name}` : tagOf(element);
  }
  const anchorOf = (title) => title.toLowerCase().replaceAll(':', '').replaceAll(' ', '-');
  const link = (element) => `[${tagOf(element)}](#${anchorOf(titleOf(element))})`;

  function describe({ element, parents }) {
    const attributes = [...element.attributes.values()].map(
      ({ name, type, required, default: value, documentation }) => [
        `\`${name}\``,
        escape(type.description === 'a name' ? 'text' : (type.description ?? 'text')),
        required ? 'required' : value === undefined ? '' : `\`${value}\``,
        escape(documentation),
      ],
    );
    const children = [...element.children.values()].map(link);
    if (element.admitsOthers) children.push('elements of other namespaces');
    return [
      `### ${titleOf(element)}`,
      escape(element.documentation),
      !globals.includes(element) && `Inside: ${[...new Set([...parents].map(link))].join(', ')}.`,
      attributes.length > 0 && table(['Attribute', 'Value', 'Default', 'Meaning'], attributes),
      children.length > 0 && `Children: ${children.join(', ')}.`,
      isEmpty(element) && !element.unchecked && 'It has no attributes.',
    ].filter(Boolean);
  }

  const namespaces = [...vocabulary.namespaces];
  const heading = (uri) => `The ${prefixOf(uri)} namespace`;
  const overview = namespaces.map(([uri, about]) => [
    `[${prefixOf(uri)}](#${anchorOf(heading(uri))})`,
    `\`${uri}\``,
    escape(about),
  ]);
  const chapters = namespaces.flatMap(([uri]) => [
    `## ${heading(uri)}`,
    `${globals
      .filter(({ namespace }) => namespace === uri)
      .map(link)
      .join(', ')}`,
    ...all.filter(({ element }) => element.namespace === uri).flatMap(describe),
  ]);
  return `${[INTRODUCTION, table(['Prefix', 'URI', 'Covers'], overview), ...chapters].join('\n\n')}\n`;
}
