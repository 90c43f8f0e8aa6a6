import { inspect } from 'node:util';
import { SpaceUnitError } from '../../common/errors.js';
import { EntryRejectedError, type Rejection } from '../../events/faults.js';
import { describeEntry, propertiesOf } from '../../space/describe-entry.js';
import type { EntryId, EntryMetadata } from '../../space/entry-metadata.js';
import type { GigaSpace } from '../../space/giga-space.js';
import type { ArchiveContext } from '../handler.js';
import { Refusal } from './refusal.js';
import type { Batch, Row } from './store.js';
import { isStorableName, kindOf, wellFormed } from './values.js';

/** The entries of one call, sorted by type, and what has been refused of them so far. */
export class Batches {
  readonly #byType = new Map<string, Batch & { rows: Row[] }>();
  readonly #rejections: Rejection[] = [];
  readonly #context: Partial<ArchiveContext>;

  constructor(entries: readonly object[], context: Partial<ArchiveContext>, gigaSpace: GigaSpace | undefined) {
    this.#context = context;
    for (const entry of entries) {
      try {
        this.#add(entry, context.metadataOf?.(entry) ?? describeEntry(entry, gigaSpace));
      } catch (error) {
        if (!(error instanceof SpaceUnitError)) throw error;
        this.#rejections.push({ entry, error: new EntryRejectedError(error.message) });
      }
    }
  }

  *[Symbol.iterator](): Iterator<Batch> {
    for (const batch of this.#byType.values()) if (batch.rows.length > 0) yield batch;
  }

  throwRejections(): void {
    const rejections = this.#rejections;
    if (!rejections[0]) return;
    const others = rejections.length > 1 ? ` (and ${rejections.length - 1} more of this batch)` : '';
    throw new EntryRejectedError(rejections[0].error.message + others, { rejections });
  }

  #add(entry: object, { typeName, idProperty, id, stamp }: EntryMetadata): void {
    const batch = this.#byType.get(typeName) ?? this.#begin(typeName, idProperty);
    const properties = propertiesOf(entry);
    try {
      batch.rows.push({ entry, id: keyOf(id), stamp, properties });
    } catch (error) {
      batch.refuse({ entry, id, stamp, properties }, Refusal.under(idProperty, error));
    }
  }

  #begin(typeName: string, idProperty: string): Batch & { rows: Row[] } {
    if (![typeName, idProperty].every((name) => name && isStorableName(name))) {
      throw new SpaceUnitError(
        `A type ${inspect(typeName)} with the id ${inspect(idProperty)} cannot name a table and key`,
      );
    }
    const refuse = ({ entry, id }: Row, error: unknown): void => {
      if (!(error instanceof Refusal)) throw error;
      const message = `${typeName} ${inspect(id, { maxStringLength: 80 })} cannot be archived: ${error.explanation}`;
      this.#rejections.push({ entry, error: new EntryRejectedError(message) });
    };
    const { signal, redelivery = false } = this.#context;
    const batch = { typeName, idProperty, rows: [], signal, redelivery, refuse };
    this.#byType.set(typeName, batch);
    return batch;
  }
}

function keyOf(id: unknown): EntryId {
  if (typeof id === 'string') return wellFormed(id);
  if (typeof id === 'number' && Number.isFinite(id)) return id === 0 ? 0 : id;
  if (typeof id === 'bigint') return Number.isSafeInteger(Number(id)) ? Number(id) : id;
  throw new Refusal(`is ${kindOf(id)}, and an id must be a string, a finite number or a bigint`);
}
