import { inspect } from 'node:util';
import { SpaceUnitError } from '../../common/errors.js';

/** A cursor as Java has it. Each method may return a promise. */
export interface DataIterator<Item> {
  hasNext(): boolean | Promise<boolean>;
  /** A null is skipped. */
  next(): Item | null | Promise<Item | null>;
  /** Called at the end, also after a failure. */
  close?(): unknown;
}

/** What a Java method of a data source may return. Null stands for nothing. */
export type DataItems<Item> = DataIterator<Item> | Iterable<Item> | AsyncIterable<Item> | null | undefined;

/** Makes a DataIterator of an array, or of any other iterable or iterator. */
export class DataIteratorAdapter<Item> implements DataIterator<Item> {
  readonly #iterator: Iterator<Item>;
  #ahead: IteratorResult<Item> | undefined;

  constructor(items: Iterable<Item> | Iterator<Item>) {
    this.#iterator = Symbol.iterator in items ? items[Symbol.iterator]() : items;
  }

  hasNext(): boolean {
    return !(this.#ahead ??= this.#iterator.next()).done;
  }

  next(): Item {
    if (!this.hasNext()) throw new SpaceUnitError('The iterator has no more items');
    const item = this.#ahead!.value as Item;
    this.#ahead = undefined;
    return item;
  }

  close(): void {
    this.#iterator.return?.();
  }
}

export async function* itemsOf<Item>(items: DataItems<Item>, method: string): AsyncGenerator<Item> {
  if (items == null) return;
  if (typeof items === 'object' && 'hasNext' in items) {
    try {
      while (await items.hasNext()) {
        const item = await items.next();
        if (item != null) yield item;
      }
    } finally {
      await items.close?.();
    }
  } else if (typeof items === 'object' && (Symbol.iterator in items || Symbol.asyncIterator in items)) yield* items;
  else {
    const shown = inspect(items, { depth: -1, maxStringLength: 40 });
    throw new SpaceUnitError(`${method}() returned ${shown}, which is neither a DataIterator nor iterable`);
  }
}
