// GigaSpaces' modifiers. Each stands for options of a call.
import { inspect } from 'node:util';
import { OptionError } from '../../common/options.js';
import type { ReadOptions, WriteOptions } from './call-options.js';

export type ModifiedOptions = ReadOptions & WriteOptions;

const OPTIONS = {
  UPDATE_OR_WRITE: { mode: 'update-or-write' },
  WRITE_ONLY: { mode: 'write-only' },
  UPDATE_ONLY: { mode: 'update-only' },
  PARTIAL_UPDATE: { mode: 'partial-update' },
  RETURN_PREV_ON_UPDATE: { returnPrevious: true },
  REPEATABLE_READ: { isolation: 'repeatable-read' },
  READ_COMMITTED: { isolation: 'read-committed' },
  DIRTY_READ: { isolation: 'dirty-read' },
  EXCLUSIVE_READ_LOCK: { exclusive: true },
  FIFO: { fifo: true },
  FIFO_GROUPING_POLL: { fifoGrouping: true },
  // A search never asks a database.
  MEMORY_ONLY_SEARCH: {},
  // A caller that does not want to wait leaves out the await.
  ONE_WAY: {},
  // A partition that fails is still an error, which says so.
  IGNORE_PARTIAL_FAILURE: {},
  EVICT_ONLY: {},
  RETURN_DETAILED_RESULTS: {},
} satisfies Record<string, ModifiedOptions>;

type Name = keyof typeof OPTIONS;
const NAMES = Object.keys(OPTIONS) as Name[];

export const MODIFIER_KINDS = ['Write', 'Read', 'Take', 'Count', 'Clear', 'Change'] as const;
export type ModifierKind = (typeof MODIFIER_KINDS)[number];

/** A set of modifiers for one kind of call. It never changes. */
export class Modifiers<Kind extends ModifierKind = ModifierKind> {
  readonly names: readonly Name[];
  #options: ModifiedOptions | undefined;

  /** @internal */
  constructor(
    readonly kind: Kind,
    names: readonly Name[],
  ) {
    this.names = NAMES.filter((name) => names.includes(name));
  }

  add(other: Modifiers<Kind>): Modifiers<Kind> {
    return new Modifiers(this.kind, [...this.names, ...ofKind(this.kind, other).names]);
  }

  remove(other: Modifiers<Kind>): Modifiers<Kind> {
    const { names } = ofKind(this.kind, other);
    return new Modifiers(
      this.kind,
      this.names.filter((name) => !names.includes(name)),
    );
  }

  contains(other: Modifiers<Kind>): boolean {
    return ofKind(this.kind, other).names.every((name) => this.names.includes(name));
  }

  /** A number that equal sets share. It is not the one that Java gives, and no call takes it. */
  getCode(): number {
    return this.names.reduce((code, name) => code | (1 << NAMES.indexOf(name)), 0);
  }

  toString(): string {
    return `${this.kind}Modifiers.${this.names.join(' and ') || 'NONE'}`;
  }

  /** `a | b` would be 0, and so be taken for a lease or a timeout. */
  valueOf(): never {
    throw new OptionError('modifiers', 'are no numbers. Combine them with add().');
  }

  /** @internal Why no call can have them, if none can. */
  get obstacle(): string | undefined {
    const { names, kind } = this;
    if (names.includes('EVICT_ONLY')) return 'a space evicts nothing, and without EVICT_ONLY the entry is deleted';
    if (names.includes('RETURN_DETAILED_RESULTS')) return 'a change resolves to the number of entries alone';
    if (kind === 'Count' && names.includes('EXCLUSIVE_READ_LOCK')) return 'a count locks nothing';
    // A partial update is an update.
    const meanings = names.filter((name) => name !== 'UPDATE_ONLY' || !names.includes('PARTIAL_UPDATE'));
    const options = meanings.flatMap((name) => Object.keys(OPTIONS[name]));
    return new Set(options).size < options.length ? 'they exclude each other' : undefined;
  }

  /** @internal */
  get options(): ModifiedOptions {
    if (this.#options) return this.#options;
    const { obstacle } = this;
    if (obstacle) throw new OptionError('modifiers', `cannot be ${String(this)}: ${obstacle}`);
    return (this.#options = Object.assign({}, ...this.names.map((name) => OPTIONS[name])) as ModifiedOptions);
  }
}

export function ofKind<Kind extends ModifierKind>(kind: Kind, value: unknown, option = 'modifiers'): Modifiers<Kind> {
  if (value instanceof Modifiers && value.kind === kind) return value as Modifiers<Kind>;
  const shown = value instanceof Modifiers ? String(value) : inspect(value);
  throw new OptionError(option, `must be ${kind}Modifiers, not ${shown}`);
}

function constants<Kind extends ModifierKind, Own extends Name>(kind: Kind, ...names: Own[]) {
  const all = [['NONE', new Modifiers(kind, [])], ...names.map((name) => [name, new Modifiers(kind, [name])])];
  return Object.freeze(Object.fromEntries(all) as Record<Own | 'NONE', Modifiers<Kind>>);
}

const MODES = ['UPDATE_OR_WRITE', 'WRITE_ONLY', 'UPDATE_ONLY', 'PARTIAL_UPDATE'] as const;
const LOOKS = ['REPEATABLE_READ', 'READ_COMMITTED', 'DIRTY_READ', 'EXCLUSIVE_READ_LOCK'] as const;
const FINDS = ['FIFO', 'FIFO_GROUPING_POLL', 'IGNORE_PARTIAL_FAILURE', 'MEMORY_ONLY_SEARCH'] as const;

export const WriteModifiers = constants('Write', ...MODES, 'RETURN_PREV_ON_UPDATE', 'ONE_WAY', 'MEMORY_ONLY_SEARCH');
export const ReadModifiers = constants('Read', ...LOOKS, ...FINDS);
export const TakeModifiers = constants('Take', ...FINDS, 'EVICT_ONLY');
export const CountModifiers = constants('Count', ...LOOKS, 'MEMORY_ONLY_SEARCH');
export const ClearModifiers = constants('Clear', 'EVICT_ONLY', 'MEMORY_ONLY_SEARCH');
export const ChangeModifiers = constants('Change', 'ONE_WAY', 'RETURN_DETAILED_RESULTS', 'MEMORY_ONLY_SEARCH');

export type WriteModifiers = Modifiers<'Write'>;
export type ReadModifiers = Modifiers<'Read'>;
export type TakeModifiers = Modifiers<'Take'>;
export type CountModifiers = Modifiers<'Count'>;
export type ClearModifiers = Modifiers<'Clear'>;
export type ChangeModifiers = Modifiers<'Change'>;

export const MODIFIERS: { readonly [Kind in ModifierKind]: Readonly<Record<string, Modifiers<Kind>>> } = {
  Write: WriteModifiers,
  Read: ReadModifiers,
  Take: TakeModifiers,
  Count: CountModifiers,
  Clear: ClearModifiers,
  Change: ChangeModifiers,
};

/** GigaSpaces' name for the lease of an entry that never expires. */
export const Lease = Object.freeze({ FOREVER: Infinity });
