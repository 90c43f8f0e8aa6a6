import { resolve } from 'node:path';
import type { OptionFacts } from '../common/declaration.js';
import type { Class } from '../common/decorators.js';
import type { SourceLocation } from '../common/diagnostic.js';
import { didYouMean } from '../common/near-miss.js';
import { OptionError } from '../common/options.js';
import { type XmlAttribute, type XmlElement, camelCase, attributeValue } from '../config/element.js';
import { beanDefinition, type BeanDefinition } from '../kernel/definition.js';
import { methodHook } from '../kernel/member-hooks.js';
import { candidate, composite, constant, reference, type Value, knownValue } from '../kernel/values.js';
import { readHolder } from './beans/values.js';
import { type BuiltIn, kindFor } from './built-in.js';
import type { ParserContext } from './parser-context.js';
import { type Text, textValue, type Target } from './text-value.js';

/** An option as the unit sets it. */
export interface GivenOption {
  /** Absent if it has been reported as an error. */
  readonly value: Value | undefined;
  readonly location: SourceLocation;
  /** Its name as it is written. */
  readonly label: string;
}

/** What text is converted to, for each type of option. */
const TEXT_TARGETS: Readonly<Record<OptionFacts['type'], string | undefined>> = {
  text: 'string',
  path: 'string',
  flag: 'boolean',
  integer: 'number',
  milliseconds: 'number',
  seconds: 'number',
  list: 'Array',
  record: 'Record',
  object: undefined,
  any: undefined,
};

const sources = new WeakMap<BeanDefinition, BuiltInOptions>();

/** The options from which a built-in bean is made. */
export function optionsOf(definition: BeanDefinition | undefined): BuiltInOptions | undefined {
  return definition && sources.get(definition);
}

/** The options of each bean of a built-in class. Ask once all beans are defined. */
export function allOptionsOf(type: Class, { registry }: ParserContext): BuiltInOptions[] {
  return [...registry.withInnerBeans()].flatMap(
    (definition) => (definition.type === type && optionsOf(definition)) || [],
  );
}

/** Gathers the options of one built-in bean, from attributes, properties or code, and makes its definition. */
export class BuiltInOptions {
  /** The bean's id, for an option that defaults to it. */
  id: string | undefined;
  readonly #given = new Map<string, GivenOption>();
  /** The options that the schema has already reported, if they are missing. */
  #fromElement = false;

  constructor(
    readonly builtIn: BuiltIn,
    /** What is being configured, for messages: `<os-core:giga-space>`. */
    readonly subject: string,
    readonly location: SourceLocation,
    readonly context: ParserContext,
  ) {}

  given(option: string): GivenOption | undefined {
    return this.#given.get(option);
  }

  /** The value of one option, unless it needs a bean. */
  known(option: string): unknown {
    return knownValue(this.#given.get(option)?.value);
  }

  /** The options that are known before any bean exists. */
  constants(): Record<string, unknown> {
    return Object.fromEntries(
      [...this.#given].flatMap(([option, { value }]) => (value?.form === 'constant' ? [[option, value.value]] : [])),
    );
  }

  /** Sets an option to a Value (kernel/values.ts), as it is. The option need not be declared. */
  set(option: string, value: Value | undefined, label = option, location = value?.location ?? this.location): void {
    const first = this.#given.get(option);
    if (!first) return void this.#given.set(option, { value, location, label });
    this.context.diagnostics.error(
      location,
      `${label} repeats what ${first.label} sets on line ${first.location.line}`,
    );
  }

  /** Adds to an option that is a list, for a child that may be repeated. */
  append(option: string, value: Value): void {
    const before = this.#given.get(option)?.value;
    const parts = [...(before?.form === 'composite' ? before.parts : []), value];
    const { location } = before ?? value;
    this.#given.set(option, { value: composite(parts, location), location, label: option });
  }

  /** Sets options from code, such as a decorator's. For a bean option, a string is the bean's name. */
  setAll(values: object, location = this.location): void {
    for (const [name, value] of Object.entries(values) as [string, unknown][]) {
      const found = value === undefined ? undefined : this.#lookUp(name, name, location, value);
      if (!found) continue;
      const areNames = this.builtIn.options[found]!.facts.several && isListOfText(value);
      const text = areNames ? value.join() : value;
      const stated =
        typeof text === 'string' ? this.#fromText({ value: text, location }, found, name) : constant(value, location);
      this.#store(found, stated, name, location);
    }
  }

  /** Reads the attributes of an element, but for `id`. */
  readAttributes(element: XmlElement): void {
    this.#fromElement = true;
    for (const attribute of element.attributes) {
      if (attribute.namespace !== '' || attribute.name === 'id') continue;
      const name = camelCase(attribute.name);
      if (this.#names().includes(name)) this.readAttribute(name, attribute);
      else if (!attribute.invalid)
        this.context.unsupported(attribute.location, `${attribute.name} on <${element.tag}>`);
    }
  }

  readAttribute(name: string, attribute: XmlAttribute): void {
    // The loader has said what is wrong with the value, and one message for an attribute is enough.
    if (attribute.invalid && this.builtIn.unimplemented?.[this.#unalias(name)]?.outcome === 'unsupported') return;
    const found = this.#lookUp(name, attribute.name, attribute.location, attribute.value);
    if (found) this.#store(found, this.#fromText(attribute, found, attribute.name), attribute.name, attribute.location);
  }

  /** Reads an element that has a `ref` or `value` attribute, or a value or inner bean as its child. */
  async readHolder(name: string, holder: XmlElement, label = `<${holder.tag}>`): Promise<void> {
    const found = this.#lookUp(name, label, holder.location, attributeValue(holder, 'value'));
    if (found)
      this.#store(found, await readHolder(holder, this.#targetOf(found, label), this.context), label, holder.location);
  }

  define(): BeanDefinition {
    const { builtIn, context, location } = this;
    this.#check();
    if (builtIn.checkWiring) context.beforeLinking(() => builtIn.checkWiring?.(this));
    const given = [...this.#given];
    const { lifecycle = 'destroy' in builtIn.type.prototype ? methodHook('destroy', 'destroy') : undefined } = builtIn;
    const definition = beanDefinition({
      location,
      type: builtIn.type,
      inputs: given.map(([, { value }]) => value ?? constant(undefined, location)),
      create(inputs) {
        const entries = given.map(([option], at) => [option, inputs[at]] as const).filter(([, value]) => value != null);
        const logger = 'logger' in builtIn.options && { logger: context.settings.logger };
        const options = { ...logger, ...Object.fromEntries(entries) };
        if (builtIn.create) return builtIn.create(options as never, context.settings);
        return Reflect.construct(builtIn.type, [options]) as unknown;
      },
      lifecycles: lifecycle ? [lifecycle] : [],
      alwaysDestroyed: lifecycle?.destroy !== undefined,
      explain: (error) => this.#explain(error),
    });
    sources.set(definition, this);
    return definition;
  }

  #check(): void {
    const { builtIn, context, location, subject } = this;
    const { autowired = [], derived = [] } = builtIn;
    const missing = this.#settable().filter(
      (name) =>
        builtIn.options[name]!.facts.required && !this.#given.has(name) && ![...autowired, ...derived].includes(name),
    );
    const isOnThisLine = ({ file, line, severity }: SourceLocation & { severity: string }): boolean =>
      severity === 'error' && line === location.line && file === location.file;
    if (missing.length > 0 && !(this.#fromElement && context.diagnostics.all.some(isOnThisLine))) {
      for (const option of missing) context.diagnostics.error(location, `${subject} needs ${this.#spelling(option)}`);
    }
    const faulty = Object.entries(this.constants()).filter(
      ([name, value]) => !this.#passes(() => builtIn.options[name]?.check(name, value)),
    );
    const isComplete = missing.length + faulty.length === 0 && [...this.#given.values()].every(({ value }) => value);
    if (isComplete) this.#passes(() => builtIn.check?.(this));
    for (const name of autowired.filter((one) => !this.#given.has(one))) {
      const target = `${this.#spelling(name)} of ${subject}`;
      const optional = !builtIn.options[name]!.facts.required;
      this.set(name, candidate({ target, expected: kindFor(builtIn, name)!, name, optional, location }));
    }
  }

  /** Reports an OptionError where its option is set. */
  #passes(check: () => void): boolean {
    try {
      check();
      return true;
    } catch (error) {
      const explained = this.#explain(error);
      if (!explained) throw error;
      this.context.diagnostics.error(explained.location, explained.message);
      return false;
    }
  }

  #explain(error: unknown): { location: SourceLocation; message: string } | undefined {
    if (!(error instanceof OptionError)) return undefined;
    const option = this.#unalias(error.option);
    const { location = this.location, label = `${this.#spelling(option)} of ${this.subject}` } =
      this.given(option) ?? {};
    return { location, message: `${label} ${error.problem}` };
  }

  #spelling(option: string): string {
    return this.#fromElement ? option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`) : option;
  }

  #settable(): string[] {
    return Object.keys(this.builtIn.options).filter((name) => !this.builtIn.options[name]!.facts.suppliedByUnit);
  }

  #names(): string[] {
    return [...this.#settable(), ...Object.keys({ ...this.builtIn.aliases, ...this.builtIn.unimplemented })];
  }

  #unalias(name: string): string {
    return this.builtIn.aliases?.[name] ?? name;
  }

  /** The option that a name stands for. Reports a name that is unknown or not implemented. */
  #lookUp(name: string, label: string, at: SourceLocation, value: unknown): string | undefined {
    const { context } = this;
    if (!this.#names().includes(name)) {
      const [problem, meant] = [`${this.subject} has no property "${name}"`, didYouMean(name, this.#names())];
      // Every decorator's mistake is told in one line.
      if (this.subject.startsWith('@') && meant) context.diagnostics.error(at, `${problem}. ${meant}`);
      else context.diagnostics.error(at, problem, meant);
      return undefined;
    }
    const unimplemented = this.builtIn.unimplemented?.[this.#unalias(name)];
    if (!unimplemented) return this.#unalias(name);
    const { outcome, reason, neutral } = unimplemented;
    const isValueAtFault = outcome === 'unsupported' && neutral.length > 0 && typeof value === 'string';
    if (!neutral.includes(String(value))) context[outcome](at, isValueAtFault ? `${label}="${value}"` : label, reason);
    return undefined;
  }

  #targetOf(option: string, label: string): Target {
    const name = TEXT_TARGETS[this.builtIn.options[option]!.facts.type];
    return { label, expected: kindFor(this.builtIn, option), type: name === undefined ? undefined : { name } };
  }

  #fromText(text: Text, option: string, label: string): Value | undefined {
    if (text.invalid) return undefined;
    const target = this.#targetOf(option, label);
    const { type, several } = this.builtIn.options[option]!.facts;
    if (type !== 'object' && type !== 'record') return textValue(text, target, this.context);
    const names = (several ? text.value.split(',') : [text.value]).map((name) => name.trim());
    const beans = names.map((name) => reference(name, text.location, target.expected));
    const byName = (made: unknown[]) => Object.fromEntries(names.map((name, at) => [name, made[at]]));
    return beans.length > 1 ? composite(beans, text.location, byName) : beans[0];
  }

  #store(option: string, value: Value | undefined, label: string, location: SourceLocation): void {
    const { type } = this.builtIn.options[option]!.facts;
    const rooted = (path: unknown): unknown =>
      typeof path === 'string' && path !== '' && path !== ':memory:' ? resolve(this.context.settings.root, path) : path;
    let stored = value;
    if (type === 'path' && value?.form === 'constant') stored = constant(rooted(value.value), value.location);
    else if (type === 'path' && value) stored = composite([value], value.location, ([path]) => rooted(path));
    this.set(option, stored, label, location);
  }
}

function isListOfText(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}
