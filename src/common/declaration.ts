/*
 * An option is declared once, beside its class:
 *
 *     export const WIDGET_OPTIONS = {
 *       // A doc comment goes here. Editors show it, and `npm run docs` copies it to the XSD and the reference.
 *       batchSize: option.integer({ min: 1 }).default(50),
 *     };
 *
 * From that follow the type (`OptionsOf`), the checks and defaults (`readOptions`), the configurer's methods
 * (configurer.ts) and the XML mapping (namespaces/built-in.ts).
 */
import { inspect } from 'node:util';
import type { Class } from './decorators.js';
import type { Logger } from './logger.js';
import { checkOptionNames, duration, flag, list, oneOf, OptionError, required, text, wholeNumber } from './options.js';

/** What is known of an option. XML reads a `path` from the unit's root, and names a bean for an `object`. */
export interface OptionFacts {
  readonly type:
    'text' | 'path' | 'flag' | 'integer' | 'milliseconds' | 'seconds' | 'list' | 'record' | 'object' | 'any';
  readonly min?: number;
  readonly max?: number;
  readonly choices?: readonly string[];
  readonly mayBeEmpty?: boolean;
  readonly class?: Class;
  readonly methods?: readonly string[];
  /** Methods of which any one will do in place of those. */
  readonly alternatives?: readonly string[];
  /** What an object is, with its article: `an archive handler`. */
  readonly noun?: string;
  /** Whether it also takes a list of such objects, or a record of them by name. XML has commas between their names. */
  readonly several?: boolean;
  readonly default?: unknown;
  readonly required?: boolean;
  readonly suppliedByUnit?: boolean;
}

type Presence = 'optional' | 'defaulted' | 'required';

export class Option<Value = unknown, Is extends Presence = Presence> {
  /** Only types read it. */
  declare readonly inferred: { value: Value; presence: Is };

  constructor(
    readonly facts: OptionFacts,
    private readonly test: (name: string, value: never) => unknown = () => {},
  ) {}

  /** Throws an OptionError if the value does not fit, or is required and missing. */
  check(name: string, value: unknown): void {
    if (this.facts.required) required(name, value);
    if (value != null) this.test(name, value as never);
  }

  default(value: Value): Option<Value, 'defaulted'> {
    return new Option({ ...this.facts, default: value }, this.test);
  }

  required(): Option<Value, 'required'> {
    return new Option({ ...this.facts, required: true }, this.test);
  }

  /** For `implementing`: an object that has one of these methods will do as well. */
  orWith(...alternatives: (keyof Value & string)[]): Option<Value, Is> {
    return new Option({ ...this.facts, alternatives }, (name, value: Value) => {
      if (!alternatives.some((method) => typeof value[method] === 'function')) this.test(name, value as never);
    });
  }

  /** For `implementing`. */
  orSeveral(): Option<Value | readonly Value[] | Readonly<Record<string, Value>>, Is> {
    return new Option({ ...this.facts, several: true }, (name, value: object) => {
      const members = Object.values(value) as unknown[];
      const isOne = this.facts.methods!.some((method) => typeof Reflect.get(Object(value), method) === 'function');
      const areSeveral = !isOne && members.length > 0 && members.every((one) => typeof one === 'object' && one);
      for (const one of areSeveral ? members : [value]) this.test(name, one as never);
    });
  }

  /** Only code sets it. In a unit it comes from the unit's own settings, so XML has no name for it. */
  suppliedByUnit(): Option<Value, Is> {
    return new Option({ ...this.facts, suppliedByUnit: true }, this.test);
  }
}

/** The options of one class, by name. */
export type Declaration = Readonly<Record<string, Option>>;

type Optional<Value> = Option<Value, 'optional'>;
export type ValueOf<Declared> = Declared extends Option<infer Value> ? Value : never;

/**
 * What a caller passes. A declaration file drops the doc comments of what is spread from another file, so a public
 * type names those parts again: `OptionsOf<typeof OWN & typeof SPREAD>`.
 */
export type OptionsOf<Options> = {
  [Name in keyof Options as Options[Name] extends Option<unknown, 'required'> ? Name : never]: ValueOf<Options[Name]>;
} & {
  [Name in keyof Options as Options[Name] extends Option<unknown, 'required'> ? never : Name]?: ValueOf<Options[Name]>;
};

/** The same when checked, with the defaults filled in. */
export type SettingsOf<Options> = {
  readonly [Name in keyof Options]:
    ValueOf<Options[Name]> | (Options[Name] extends Optional<unknown> ? undefined : never);
};

function textual(type: 'text' | 'path') {
  return ({ mayBeEmpty = false } = {}): Optional<string> =>
    new Option({ type, mayBeEmpty }, (name, value: unknown) => (mayBeEmpty && value === '') || text(name, value));
}

/** The types that an option can have. */
export const option = {
  text: textual('text'),
  path: textual('path'),
  flag: (): Optional<boolean> => new Option({ type: 'flag' }, flag),

  integer: ({ min, max = Infinity }: { min: number; max?: number }): Optional<number> =>
    new Option({ type: 'integer', min, max }, (name, value: number) => {
      if (wholeNumber(name, value, min) > max) throw new OptionError(name, `must be at most ${max}, not ${value}`);
    }),

  /** Without `min` it may be 0, a fraction or `Infinity`. */
  milliseconds: ({ min }: { min?: number } = {}): Optional<number> =>
    new Option({ type: 'milliseconds', min }, min ? (name, value: number) => wholeNumber(name, value, min) : duration),

  seconds: (): Optional<number> =>
    new Option({ type: 'seconds' }, (name, value: number) => {
      if (duration(name, value) === 0) throw new OptionError(name, 'must be more than 0 seconds');
    }),

  choice: <const Value extends string>(...choices: Value[]): Optional<Value> =>
    new Option({ type: 'text', choices }, (name, value: Value) => oneOf(name, value, choices)),

  /** Its choices are in capitals. */
  choiceInAnyCase: <Value extends string>(...choices: Value[]): Optional<Value> =>
    new Option({ type: 'text', choices }, (name, value: Value) =>
      oneOf(name, text(name, value).toUpperCase(), choices),
    ),

  list: <Item>(): Optional<readonly Item[]> => new Option({ type: 'list' }, list),

  /** A plain object of names and values. */
  record: <Value extends object>(): Optional<Value> =>
    new Option({ type: 'record' }, (name, value: unknown) => {
      if (typeof value !== 'object') throw new OptionError(name, `must be an object, not ${inspect(value)}`);
    }),

  instance: <Value extends object>(type: Class<Value>, noun?: string): Optional<Value> =>
    new Option({ type: 'object', class: type, noun }, (name, value: unknown) => {
      if (!(value instanceof type)) throw new OptionError(name, `must be ${noun ?? `a ${type.name}`}`);
    }),

  /** Any object that has all these methods. */
  implementing: <Value extends object>(noun: string, ...methods: (keyof Value & string)[]): Optional<Value> =>
    new Option({ type: 'object', methods, noun }, (name, value: Value) => {
      if (methods.every((method) => typeof value[method] === 'function')) return;
      throw new OptionError(name, `must have the method${methods.length > 1 ? 's' : ''} ${methods.join('() and ')}()`);
    }),

  /** An object or a function in one of several forms, which its class tells apart and checks. */
  object: <Value>(): Optional<Value> => new Option({ type: 'object' }),

  /** The same, where text is one of the forms. */
  any: <Value>(): Optional<Value> => new Option({ type: 'any' }),

  logger: (): Optional<Logger> => new Option({ type: 'object', suppliedByUnit: true }),
};

/**
 * Refuses unknown names and bad values, and fills in the defaults. `null` counts as not given. `internal` names the
 * options that only spaceunit itself passes, which are let through unchecked.
 */
export function readOptions<Options extends Declaration>(
  declaration: Options,
  options: NoInfer<OptionsOf<Options>>,
  internal: readonly string[] = [],
): SettingsOf<Options> {
  const given: Record<string, unknown> = checkOptionNames(options, [...Object.keys(declaration), ...internal]);
  const settings: Record<string, unknown> = {};
  for (const [name, declared] of Object.entries(declaration)) {
    declared.check(name, given[name]);
    settings[name] = given[name] ?? declared.facts.default;
  }
  return settings as SettingsOf<Options>;
}

/** Of a wider set of options, those that one class declares. */
export function pickOptions<Options extends Declaration>(
  declaration: Options,
  options: NoInfer<OptionsOf<Options>>,
): OptionsOf<Options> {
  const own = Object.entries(options).filter(([name]) => Object.hasOwn(declaration, name));
  return Object.fromEntries(own) as OptionsOf<Options>;
}

/** Some of the options of a declaration, for another one. */
export function subset<Options extends Declaration, Name extends keyof Options>(
  declaration: Options,
  ...names: Name[]
): Pick<Options, Name> {
  return Object.fromEntries(names.map((name) => [name, declaration[name]])) as Pick<Options, Name>;
}
