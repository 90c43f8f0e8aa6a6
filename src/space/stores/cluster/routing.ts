import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import { OptionError } from '../../../common/options.js';
import { Decimal } from '../../../query/decimal.js';
import { type EntryId, idPropertyIn, type IdValue, idValueOf, labelOf, textOfId } from '../../../query/ids.js';
import { pathOfProperty } from '../../../query/path.js';
import { equalitiesOf } from '../../../query/plan.js';
import { keyOf } from '../../../query/values.js';
import { InvalidEntryError, TransactionError } from '../../errors.js';
import type { Draft, Selection } from '../store.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { SpaceType } from '../../entries/types/space-type.js';

const ADVICE = {
  write: 'Write it through a clustered GigaSpace, which routes it there.',
  change: 'A change cannot move an entry: take it, and write it anew under its new routing value.',
};

/** The partition of a routing value, from 0. Values that a query holds equal, such as 1 and 1n, have the same. */
export function partitionOf(value: unknown, partitions: number): number | undefined {
  const key = keyOf(value instanceof Decimal ? idValueOf(value) : value);
  if (key === null || typeof key === 'symbol') return undefined;
  const hash = hashOf(key);
  // As in Java, where the most negative integer of each size has no opposite.
  const isLeast = hash === -(2n ** 31n) || hash === -(2n ** 63n);
  return Number((isLeast ? -hash - 1n : hash < 0n ? -hash : hash) % BigInt(partitions));
}

/** A compound id has the hash of its text. */
export function partitionOfId(id: EntryId, partitions: number): number {
  return partitionOf(typeof id === 'object' ? textOfId(id) : id, partitions)!;
}

export function isRoutedById({ routingProperty, idProperty }: SpaceType): boolean {
  return routingProperty === undefined || routingProperty === idProperty;
}

export function partitionOfDraft(draft: Draft, partitions: number): number | Error {
  const property = draft.type.routingProperty;
  if (property === undefined) return partitionOfId(draft.id, partitions);
  const value = draft.properties[property];
  return (
    partitionOf(isRoutedById(draft.type) ? idValueOf(value) : value, partitions) ??
    new InvalidEntryError(`${labelOf(draft)} has no partition: its routing property "${property}" needs a plain value`)
  );
}

/** The partition of a routing value that a caller has stated. */
export function partitionOfRouting(type: SpaceType, value: unknown, partitions: number): number {
  const partition = partitionOf(isRoutedById(type) ? idValueOf(value) : value, partitions);
  if (partition !== undefined) return partition;
  throw new OptionError('routing', `must be a plain value, such as a number or a text, not ${inspect(value)}`);
}

/**
 * The one partition to ask, if the query states its routing, pins the routing property, or else every part of the
 * declared id. Where no id is declared, an entry with `id = 5` may be keyed, and so routed, by its `_id`.
 */
export function partitionOfQuery({ type, query }: Selection, partitions: number): number | undefined {
  if (query.routing !== undefined) return partitionOfRouting(type, query.routing, partitions);
  const properties = type.routingProperty === undefined ? type.declaredId : [type.routingProperty];
  if (!properties) return undefined;
  const { paths, values } = equalitiesOf(query.condition);
  const given = properties.map((name) => values[paths.findIndex(({ text }) => text === pathOfProperty(name).text)]);
  const pinned = isRoutedById(type) ? given.map(idValueOf) : given;
  if (pinned.length === 1) return partitionOf(pinned[0], partitions);
  const isId = pinned.every((value) => ['string', 'number', 'bigint'].includes(typeof value));
  return isId ? partitionOfId(pinned as IdValue[], partitions) : undefined;
}

/** Why an entry cannot be in a partition, if it cannot. */
export function misrouted(draft: Draft, here: number, partitions: number, by: keyof typeof ADVICE): Error | undefined {
  const partition = partitionOfDraft(draft, partitions);
  if (partition instanceof Error) return partition;
  if (partition === here) return undefined;
  const property = draft.type.routingProperty ?? idPropertyIn(draft.properties, draft.type.declaredId);
  return new InvalidEntryError(
    `${labelOf(draft)} belongs in partition ${partition + 1} by its "${property}", not in ` +
      `partition ${here + 1}. ${ADVICE[by]}`,
  );
}

export function reroutedError(draft: Draft, from: number, to: number): InvalidEntryError {
  return new InvalidEntryError(
    `${labelOf(draft)} was read from partition ${from + 1}, where it still is, and its routing property ` +
      `"${draft.type.routingProperty}" now leads to partition ${to + 1}. To move it, take it and then write it, ` +
      'in one transaction.',
  );
}

export function idRoutedTo(partition: number, partitions: number): string {
  for (;;) {
    const id = randomUUID();
    if (partitions === 1 || partitionOf(id, partitions) === partition) return id;
  }
}

/** Rolls the transaction back, so that no part of it is committed. */
export function spanningError(transaction: Transaction, partitions: Iterable<number>): TransactionError {
  const numbers = [...partitions].sort((a, b) => a - b).map((partition) => String(partition + 1));
  const names = new Intl.ListFormat('en-GB').format(numbers);
  const error = new TransactionError(
    `A transaction takes and locks in one partition, and this one would span partitions ${names}. It was rolled ` +
      "back. Give those entries one routing value, or read them with isolation: 'read-committed' and edit them with change().",
  );
  transaction.wasMisused = true;
  transaction.abort(error);
  return error;
}

/** An integer is its own hash. Anything else has Java's `hashCode`. */
function hashOf(key: string | number | bigint | boolean): bigint {
  if (typeof key === 'bigint' || Number.isInteger(key)) return BigInt(key);
  if (typeof key === 'boolean') return key ? 1231n : 1237n;
  if (typeof key === 'number') {
    const [low, high] = new Int32Array(Float64Array.of(key).buffer);
    return BigInt(low! ^ high!);
  }
  let hash = 0;
  for (let index = 0; index < key.length; index++) hash = (Math.imul(31, hash) + key.charCodeAt(index)) | 0;
  return BigInt(hash);
}
