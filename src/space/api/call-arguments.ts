// Java passes a call's lease, timeout, count and modifiers by position. Here they become its options.
import { inspect } from 'node:util';
import { option, type SettingsOf } from '../../common/declaration.js';
import { OptionError } from '../../common/options.js';
import { idValueOf } from '../../query/ids.js';
import { type ModifiedOptions, type ModifierKind, MODIFIER_KINDS, MODIFIERS, Modifiers, ofKind } from './modifiers.js';

/** Modifiers, the name of one, or a list of those. */
export type ModifierList<Kind extends ModifierKind> = Modifiers<Kind> | string | readonly (Modifiers<Kind> | string)[];

export const DEFAULT_MODIFIER_OPTIONS = {
  /** The modifiers of a write that states none. */
  defaultWriteModifiers: option.any<ModifierList<'Write'>>(),
  /** The modifiers of a read that states none. */
  defaultReadModifiers: option.any<ModifierList<'Read'>>(),
  /** The modifiers of a take that states none. */
  defaultTakeModifiers: option.any<ModifierList<'Take'>>(),
  /** The modifiers of a count that states none. */
  defaultCountModifiers: option.any<ModifierList<'Count'>>(),
  /** The modifiers of a clear that states none. */
  defaultClearModifiers: option.any<ModifierList<'Clear'>>(),
  /** The modifiers of a change that states none. */
  defaultChangeModifiers: option.any<ModifierList<'Change'>>(),
};

/** What follows the template: options, or as in Java some `Values` and then modifiers. */
export type Trailing<Options, Kind extends ModifierKind, Values extends unknown[] = []> =
  [options?: Options] | Positional<Kind, Values>;

type Positional<Kind extends ModifierKind, Values extends unknown[]> =
  | [...Values, modifiers?: Modifiers<Kind>]
  | (Values extends [...infer Fewer, unknown] ? Positional<Kind, Fewer> : never);

interface Signature {
  readonly kind: ModifierKind;
  /** The options that Java passes by position. */
  readonly values: readonly string[];
  /** What has no bearing on the call's result, such as an order on a call by id. */
  readonly needless?: readonly string[];
}

const ORDER = ['fifo', 'fifoGrouping'];
const LOCKS = ['exclusive', 'fifoGrouping'];

const SIGNATURES = {
  write: { kind: 'Write', values: ['lease', 'timeout'] },
  read: { kind: 'Read', values: ['timeout'] },
  readMultiple: { kind: 'Read', values: ['max'] },
  readById: { kind: 'Read', values: ['routing', 'timeout'], needless: ORDER },
  readByIds: { kind: 'Read', values: ['routing'], needless: ORDER },
  take: { kind: 'Take', values: ['timeout'] },
  takeMultiple: { kind: 'Take', values: ['max'] },
  takeById: { kind: 'Take', values: ['routing', 'timeout'], needless: ORDER },
  takeByIds: { kind: 'Take', values: ['routing'], needless: ORDER },
  count: { kind: 'Count', values: [] },
  clear: { kind: 'Clear', values: [] },
  change: { kind: 'Change', values: ['timeout'] },
  aggregate: { kind: 'Read', values: [], needless: [...LOCKS, 'fifo'] },
  iterator: { kind: 'Read', values: ['batchSize'], needless: ['batchSize'] },
} satisfies Record<string, Signature>;

export type CallName = keyof typeof SIGNATURES;

const NO_OPTIONS = Object.freeze({});

export function modifiersIn<Kind extends ModifierKind>(kind: Kind, list: unknown): Modifiers<Kind> {
  const [known, label] = [MODIFIERS[kind], `default${kind}Modifiers`];
  const named = (name: string): Modifiers<Kind> => {
    if (Object.hasOwn(known, name)) return known[name]!;
    throw new OptionError(label, `must be among ${Object.keys(known).join(', ')}, not "${name}"`);
  };
  return [list ?? []]
    .flat()
    .flatMap((one) =>
      typeof one === 'string'
        ? one
            .trim()
            .split(/\s*,\s*/)
            .map(named)
        : ofKind(kind, one, label),
    )
    .reduce((all, one) => all.add(one), known.NONE!);
}

/** Reads the arguments of a GigaSpace's calls. Modifiers replace the default ones, and options override them singly. */
export class CallArguments {
  readonly defaults: { readonly [Kind in ModifierKind]: Modifiers<Kind> };
  readonly #hasDefaults: boolean;

  constructor(settings: SettingsOf<typeof DEFAULT_MODIFIER_OPTIONS>) {
    const all = MODIFIER_KINDS.map((kind) => modifiersIn(kind, settings[`default${kind}Modifiers`]));
    this.defaults = Object.fromEntries(all.map((one) => [one.kind, one])) as CallArguments['defaults'];
    this.#hasDefaults = all.some(({ names }) => names.length > 0);
  }

  /** The call checks the options' names and values. */
  optionsOf<Options = ModifiedOptions>(call: CallName, given: readonly unknown[]): Options {
    if (!this.#hasDefaults && given.length <= 1) {
      const options = given[0];
      if (options === undefined) return NO_OPTIONS as Options;
      if (areOptions(options)) return options as Options;
    }
    return this.#merged(call, given) as Options;
  }

  #merged(call: CallName, given: readonly unknown[]): object {
    const { kind, values, needless = [] }: Signature = SIGNATURES[call];
    const options: Record<string, unknown> = {};
    const own = areOptions(given.at(-1)) ? given.at(-1) : undefined;
    let modifiers: Modifiers | undefined;
    let place = 0;
    for (const value of own ? given.slice(0, -1) : given) {
      if (value instanceof Modifiers && !modifiers) modifiers = ofKind(kind, value);
      else if (place < values.length) options[values[place++]!] = value;
      else if (value !== undefined) throw surplus(call, value);
    }
    Object.assign(options, (modifiers ?? this.defaults[kind]).options);
    // An iterator locks nothing. It refuses a lock that it is asked for, and has no use for a default one.
    for (const name of call === 'iterator' && !modifiers ? [...needless, ...LOCKS] : needless) delete options[name];
    for (const [name, value] of Object.entries(own ?? {})) if (value !== undefined) options[name] = value;
    return options;
  }
}

/** A routing value may be an object too, such as a Date, but never a plain one. */
export function areOptions(value: unknown): value is object {
  if (typeof value !== 'object' || value === null) return false;
  return value.constructor === Object || !(value instanceof Modifiers || Array.isArray(value) || isValueObject(value));
}

function isValueObject(value: object): boolean {
  return typeof idValueOf(value) !== 'object';
}

function surplus(call: CallName, value: unknown): OptionError {
  const { kind, values }: Signature = SIGNATURES[call];
  const expected = [...values, `${kind}Modifiers`].join(', ');
  const shown = value instanceof Modifiers ? String(value) : inspect(value, { depth: 0 });
  return new OptionError('options', `must be an object, or else (${expected}), which leaves no place for ${shown}`);
}
