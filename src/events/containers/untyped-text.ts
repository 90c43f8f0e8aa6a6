import { getOrAdd } from '../../common/collections.js';
import type { Class } from '../../common/decorators.js';
import { SQLQuery } from '../../query/sql-query.js';
import { propertiesOf } from '../../space/entries/entry-forms.js';
import { typeOptionsOf } from '../../space/entries/types/decorators.js';

const untyped = new WeakMap<object, Map<string, readonly [text: string, ...others: unknown[]]>>();

/** Notes that a property was set to text whose type nothing declares, and what else that text may stand for. */
export function noteUntypedText(bean: object, property: string, text: string, others: readonly unknown[]): void {
  if (others.length > 0) getOrAdd(untyped, bean, () => new Map()).set(property, [text, ...others]);
}

/** The template, or else a query in which its untyped text also matches the number or boolean that it spells. */
export function withEveryReading(template: unknown): unknown {
  const readings = untyped.get(template as object);
  if (!readings) return template;
  const type = (template as object).constructor as Class;
  const { versionProperty } = typeOptionsOf(type);
  const stated = Object.entries(propertiesOf(template as object)).filter(
    ([name, value]) => value != null && name !== versionProperty,
  );
  // A setter may keep the text under another name.
  const valuesOf = (name: string, value: unknown) => {
    const all = readings.get(name) ?? readings.get(name.replace(/^_/, ''));
    return all?.[0] === value ? all : [value];
  };
  const where = stated.map(([name]) => `\`${name}\` IN (?)`).join(' AND ');
  return new SQLQuery(type, where, ...stated.map(([name, value]) => valuesOf(name, value)));
}
