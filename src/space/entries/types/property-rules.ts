import { option, type OptionsOf, readOptions } from '../../../common/declaration.js';
import { type Class, lineage, MemberMarks, type OptionalMemberDecorator } from '../../../common/decorators.js';
import type { Properties } from '../../../query/syntax.js';

type NullValue = string | number | bigint | boolean;

const PROPERTY_OPTIONS = {
  /** The value that stands for none, as in a Java primitive: it matches anything in a template, and is stored as null. */
  nullValue: option.any<NullValue>(),
};

const properties = new MemberMarks<OptionsOf<typeof PROPERTY_OPTIONS>>();
const exclusions = new MemberMarks<object>();

export const SpaceProperty: OptionalMemberDecorator<OptionsOf<typeof PROPERTY_OPTIONS>> = properties.optionalDecorator(
  {},
);
/** Keeps a property out of the space, and out of templates. */
export const SpaceExclude: OptionalMemberDecorator<never> = exclusions.optionalDecorator({});

/** What `@SpaceProperty` and `@SpaceExclude` make of the properties of one class. */
export class PropertyRules {
  constructor(
    readonly excluded: readonly string[],
    private readonly nullValues: readonly (readonly [property: string, value: NullValue])[],
  ) {}

  /** Turns a shallow copy of an instance into what is stored or matched. */
  strip(copy: Properties): void {
    for (const name of this.excluded) delete copy[name];
    for (const [name, none] of this.nullValues) {
      const value = copy[name];
      if (value === none || (typeof value === 'bigint' && String(value) === String(none))) copy[name] = null;
    }
  }

  /** The way back. `fresh` gives the fields of a new instance. */
  restore(instance: Properties, fresh: () => Properties): void {
    for (const [name, none] of this.nullValues) instance[name] ??= none;
    if (this.excluded.length === 0) return;
    const fields = fresh();
    for (const name of this.excluded) if (Object.hasOwn(fields, name)) instance[name] = fields[name];
  }
}

const rules = new WeakMap<Class, PropertyRules | null>();

/** Null for a class with neither decorator. */
export function propertyRulesOf(type: Class): PropertyRules | null {
  let found = rules.get(type);
  if (found === undefined) rules.set(type, (found = readRules(type)));
  return found;
}

function readRules(type: Class): PropertyRules | null {
  const excluded = exclusions.of(type).map(({ member }) => propertyOf(type, member));
  const nullValues = properties.of(type).flatMap(({ member, options }) => {
    const { nullValue } = readOptions(PROPERTY_OPTIONS, options);
    return nullValue === undefined ? [] : [[propertyOf(type, member), parsed(nullValue)] as const];
  });
  return excluded.length + nullValues.length > 0 ? new PropertyRules(excluded, nullValues) : null;
}

/** Java writes the null value of a number or a boolean as text. */
function parsed(value: NullValue): NullValue {
  if (value === 'true' || value === 'false') return value === 'true';
  return typeof value === 'string' && value.trim() !== '' && !Number.isNaN(Number(value)) ? Number(value) : value;
}

/** The property that a decorated member stands for. Java annotates getters, so a method `getTotal` means `total`. */
export function propertyOf(type: Class, member: string | symbol): string {
  const name = String(member);
  const rest = /^(?:get|is)(\p{Lu}.*)$/u.exec(name)?.[1];
  const isMethod = lineage(type).some(
    (owner) => typeof Object.getOwnPropertyDescriptor(owner.prototype, name)?.value === 'function',
  );
  if (!rest || !isMethod) return name;
  // As in JavaBeans, getURL means URL.
  return /^\p{Lu}{2}/u.test(rest) ? rest : rest[0]!.toLowerCase() + rest.slice(1);
}
