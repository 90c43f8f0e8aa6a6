import { groupBy } from '../../../common/collections.js';
import type { Class } from '../../../common/decorators.js';
import { wholeNumber } from '../../../common/options.js';
import type { EntryId, IdValue } from '../../../query/ids.js';
import { keyOf } from '../../../query/values.js';
import type { GigaSpace } from '../../api/giga-space.js';
import { propertiesOf } from '../entry-forms.js';
import { checkedIdValue } from '../identity.js';
import type { SpaceDocument } from '../space-document.js';
import { nameClass, typeNameOf } from './classes.js';

/** Stands in a property for an entry of its own, which is read only when it is asked for. */
export class Reference<T extends object = SpaceDocument> {
  readonly typeName: string;

  constructor(
    type: Class<T> | string,
    readonly id: EntryId,
  ) {
    this.typeName = typeNameOf(type);
  }

  /** The entries that these references stand for, in their order, with one `readByIds` for each type. */
  static async loadAll<T extends object>(
    gigaSpace: GigaSpace,
    references: readonly Reference<T>[],
  ): Promise<(T | undefined)[]> {
    const loaded = new Map<Reference<T>, T | undefined>();
    for (const [typeName, ofType] of groupBy(references, (reference) => reference.typeName)) {
      const ids = ofType.map(({ id }) => id);
      const entries = await gigaSpace.readByIds<T>(typeName, ids);
      ofType.forEach((reference, index) => loaded.set(reference, entries[index]));
    }
    return references.map((reference) => loaded.get(reference));
  }

  load(gigaSpace: GigaSpace): Promise<T | undefined> {
    return gigaSpace.readById<T>(this.typeName, this.id);
  }

  toJSON(): { typeName: string; id: EntryId } {
    return { typeName: this.typeName, id: this.id };
  }
}

/**
 * Stands in a property for all entries of a type that name one owner. Each child carries the owner's id,
 * so the list stays the same three values however many children there are.
 */
export class ReferenceList<T extends object = SpaceDocument> {
  readonly typeName: string;

  constructor(
    type: Class<T> | string,
    readonly ownerProperty: string,
    readonly ownerId: IdValue,
  ) {
    this.typeName = typeNameOf(type);
    // In a template a missing id is a wildcard, and would list the children of every owner.
    checkedIdValue(ownerId, this.typeName, ownerProperty);
  }

  /** Sets the owner of each child and writes it. Neither the owner nor any other child is touched. */
  async add(gigaSpace: GigaSpace, children: T | readonly T[]): Promise<void> {
    const all = (Array.isArray(children) ? children : [children]) as readonly T[];
    for (const child of all) propertiesOf(child)[this.ownerProperty] = this.ownerId;
    await gigaSpace.writeMultiple(all);
  }

  /** The children's ids, in the order in which they were first written. */
  ids(gigaSpace: GigaSpace): Promise<EntryId[]> {
    return gigaSpace.idsWhere(this.typeName, this.ownerProperty, this.ownerId);
  }

  /** Yields the children, reading `batchSize` at a time. One that is gone or has moved by its turn is left out. */
  async *load(gigaSpace: GigaSpace, { batchSize = 1000 }: { batchSize?: number } = {}): AsyncGenerator<T, void> {
    wholeNumber('batchSize', batchSize, 1);
    const ids = await this.ids(gigaSpace);
    for (let start = 0; start < ids.length; start += batchSize) {
      const batch = await gigaSpace.readByIds<T>(this.typeName, ids.slice(start, start + batchSize));
      for (const child of batch) {
        if (child && keyOf(propertiesOf(child)[this.ownerProperty]) === keyOf(this.ownerId)) yield child;
      }
    }
  }

  toJSON(): { typeName: string; ownerProperty: string; ownerId: IdValue } {
    return { typeName: this.typeName, ownerProperty: this.ownerProperty, ownerId: this.ownerId };
  }
}

nameClass(Reference, 'spaceunit.Reference');
nameClass(ReferenceList, 'spaceunit.ReferenceList');
