import { inspect } from 'node:util';
import { addExactly, Decimal } from '../../query/decimal.js';
import { isMultiValued, parsePath } from '../../query/path.js';
import { QueryError } from '../../query/query-error.js';
import type { Path, Properties } from '../../query/syntax.js';
import { plainOf } from '../../query/typed-values.js';
import { propertiesOf } from '../entries/entry-forms.js';
import { copyOfValue, hasMembers } from '../entries/graph/copy.js';
import { InvalidEntryError } from '../errors.js';

const REMOVE = Symbol('remove');

interface Edit {
  readonly record: EditRecord;
  readonly path: Path;
  /** The new value for the old one. */
  readonly revise: (value: unknown) => unknown;
}

/** An edit as data: the method that has made it, and its arguments. */
export type EditRecord = readonly [
  method: 'set' | 'unset' | 'increment' | 'addToCollection',
  path: string,
  ...values: unknown[],
];

/** Edits that `GigaSpace.change` makes in place, in this order. Paths nest with dots. */
export class ChangeSet {
  readonly #edits: Edit[] = [];
  #lease: number | undefined;

  /** @internal */
  static of(records: readonly EditRecord[]): ChangeSet {
    const changes = new ChangeSet();
    for (const [method, ...rest] of records) Reflect.apply(changes[method], changes, rest);
    return changes;
  }

  /** @internal */
  get records(): EditRecord[] {
    return this.#edits.map(({ record }) => record);
  }

  /** @internal */
  get newLease(): number | undefined {
    return this.#lease;
  }

  /** Gives the entries a new lease, in milliseconds, as the option `lease` does. */
  lease(lease: number): this {
    this.#lease = lease;
    return this;
  }

  set(path: string, value: unknown): this {
    // A copy each time, or a later edit of the same place would change the caller's object.
    return this.#add(['set', path, value], () => copyOfValue(value, path));
  }

  unset(path: string): this {
    return this.#add(['unset', path], () => REMOVE);
  }

  /** Adds to a number, a bigint or a Decimal. A property without a value counts as 0. */
  increment(path: string, by: number | bigint | Decimal = 1): this {
    if (typeof by !== 'bigint' && !(plainOf(by) instanceof Decimal) && !Number.isFinite(by))
      throw new QueryError(`Cannot increment by ${inspect(by)}`);
    return this.#add(['increment', path, by], (value) => {
      if (value == null) return by;
      if (typeof value === 'number' && typeof by === 'number') return value + by;
      const isWhole = (n: unknown): n is number | bigint => typeof n === 'bigint' || Number.isInteger(n);
      if (isWhole(value) && isWhole(by)) return BigInt(value) + BigInt(by);
      const isNumber = typeof value === 'number' || typeof value === 'bigint';
      if (value instanceof Decimal || (isNumber && by instanceof Decimal)) return addExactly(value, by);
      throw mismatch(path, value, `incremented by ${inspect(by)}`);
    });
  }

  decrement(path: string, by: number | bigint = 1): this {
    if (typeof by !== 'bigint' && !Number.isFinite(by)) throw new QueryError(`Cannot decrement by ${inspect(by)}`);
    return this.increment(path, -by);
  }

  /** Adds to an array or a Set. A property without a value becomes an array. */
  addToCollection(path: string, ...elements: unknown[]): this {
    return this.#add(['addToCollection', path, ...elements], (value) => {
      if (value == null) return [...elements];
      if (!Array.isArray(value) && !(value instanceof Set)) throw mismatch(path, value, 'added to');
      for (const element of elements) {
        if (value instanceof Set) value.add(element);
        else value.push(element);
      }
      return value;
    });
  }

  /** @internal */
  applyTo(entry: object): void {
    for (const { path, revise } of this.#edits) edit(entry, path.steps as readonly string[], revise, path);
  }

  #add(record: EditRecord, revise: Edit['revise']): this {
    const [, text] = record;
    const path = parsePath(text);
    if (isMultiValued(path)) throw new QueryError(`A change needs one place, and ${text} names many`);
    this.#edits.push({ record, path, revise });
    return this;
  }
}

function edit(parent: object, [name, ...rest]: readonly string[], revise: Edit['revise'], path: Path): void {
  const members: Map<unknown, unknown> | Properties = parent instanceof Map ? parent : propertiesOf(parent);
  const own = members instanceof Map || Object.hasOwn(members, name!);
  const old = members instanceof Map ? members.get(name) : own ? members[name!] : undefined;
  let value: unknown;
  if (rest.length === 0) {
    value = revise(old);
  } else {
    if (old == null && revise(undefined) === REMOVE) return;
    value = old ?? {};
    if (!hasMembers(value)) throw mismatch(name!, value, `looked into for ${path.text}`);
    edit(value, rest, revise, path);
  }
  if (members instanceof Map) {
    if (value === REMOVE) members.delete(name);
    else members.set(name, value);
  } else if (value === REMOVE) {
    delete members[name!];
  } else {
    // Plain assignment would take `__proto__` for the prototype.
    Object.defineProperty(members, name!, { value, enumerable: true, writable: true, configurable: true });
  }
}

function mismatch(path: string, value: unknown, done: string): InvalidEntryError {
  const shown = inspect(value, { depth: -1, maxStringLength: 40 });
  return new InvalidEntryError(`${path} is ${shown}, which cannot be ${done}`);
}
