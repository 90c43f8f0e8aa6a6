import { expect } from 'chai';
import { NAMESPACES } from '#dist/config/element.js';
import { loadSchemas } from '#dist/config/schema/schemas.js';
import { validateUnit } from '../support/unit.ts';

const SAMPLES = {
  expression: 'A',
  url: '/./space',
  where: '',
  class: 'A',
  'base-package': '.',
  'static-field': 'A.name',
  'type-name': 'string',
};
const FILES = { 'a.js': 'export class A {}' };
/** Children that their parent cannot do without. */
const NEEDED = ['filter', 'delegate'];

const prefixOf = (namespace) => Object.entries(NAMESPACES).find(([, uri]) => uri === namespace)![0];
const tagOf = ({ namespace, name }) => (namespace === NAMESPACES.beans ? name : `${prefixOf(namespace)}:${name}`);

function sample({ name, type, default: usual }) {
  const choices = type.primitives.includes('boolean') ? ['true', 'false'] : type.choices;
  const isNumber = type.primitives.some((primitive) => ['int', 'long', 'double'].includes(primitive));
  return `${name}="${SAMPLES[name] ?? choices.find((choice) => ![usual, 'default'].includes(choice)) ?? (isNumber ? '2' : 'x')}"`;
}

/** The elements of a path, one inside the other. The last one, or its given attribute, is alone on line 3. */
function xmlFor([element, ...inner], attribute) {
  const required = [...element.attributes.values()].filter((each) => each.required && each !== attribute).map(sample);
  const needed = [...element.children.values()].filter((child) => NEEDED.includes(child.name) && child !== inner[0]);
  const isLast = inner.length === 0;
  const start = `<${tagOf(element)} ${required.join(' ')}${isLast && attribute ? `\n${sample(attribute)}` : ''}>`;
  const content =
    needed.map((child) => `<${tagOf(child)} ref="x"/>`).join('') + (isLast ? '' : xmlFor(inner, attribute));
  return `${isLast && !attribute ? '\n' : ''}${start}${isLast ? '\n' : ''}${content}</${tagOf(element)}>`;
}

function promised({ documentation }) {
  if (/Not implemented\./.test(documentation)) return 'refused';
  if (/Has no effect here\./.test(documentation)) return 'ignored';
  return /implemented|no effect|warning/.test(documentation) ? 'depends' : 'works';
}

async function observed(path, attribute?) {
  const problems = await validateUnit(xmlFor(path, attribute), FILES);
  const messages = problems
    .filter(({ line }) => line === 3)
    .map(({ message }) => message)
    .join('\n');
  if (/is not (supported|implemented)/.test(messages)) return 'refused';
  return /has no effect/.test(messages) ? 'ignored' : 'works';
}

describe('what the schemas say is not implemented, or has no effect', function () {
  this.timeout(120_000);

  it('is exactly what validation refuses, or warns of', async () => {
    const { vocabulary } = await loadSchemas();
    const mismatches: string[] = [];
    let compared = 0;

    async function compare(path, attribute?) {
      const [said, seen] = [promised(attribute ?? path.at(-1)), await observed(path, attribute)];
      compared++;
      const place = [...path.map(tagOf), attribute?.name].filter(Boolean).join(' ');
      if (said !== seen && said !== 'depends') mismatches.push(`${place}: documented as ${said}, but ${seen}`);
      return seen;
    }

    async function visit(path) {
      const element = path.at(-1);
      if ((await compare(path)) !== 'works') return;
      for (const attribute of element.attributes.values()) await compare(path, attribute);
      for (const child of element.children.values()) {
        if (![...vocabulary.globals.values()].includes(child)) await visit([...path, child]);
      }
    }

    for (const element of vocabulary.globals.values()) {
      const isInnerOnly =
        element.namespace === NAMESPACES.beans ? element.name !== 'bean' : element.name === 'template';
      if (!isInnerOnly) await visit([element]);
    }
    expect(compared).to.be.above(300);
    expect(mismatches).to.eql([]);
  });
});
