import { BSON } from 'mongodb';
import { TypedValue } from '../../query/typed-values.js';
import { valuesEqual } from '../../query/values.js';
import { EXPIRY, STAMP } from '../shared/archive-layout.js';
import type { Row } from '../archive.js';
import {
  checkDepth,
  checkName,
  dataOf,
  type Fields,
  isPlainObject,
  validDate,
  ValueError,
  wellFormed,
} from '../shared/values.js';
import { bsonOf } from './values.js';

const MAX_DEPTH = 100;
const MAX_BYTES = 16 * 1024 * 1024;

/** More than any element takes beside its name and its text or bytes. */
const ELEMENT_BYTES = 24;
const MAX_KNOWN_NAMES = 10_000;

export interface Encoded {
  readonly row: Row;
  readonly document: Fields;
  /** At least the size of the document as BSON. */
  readonly bytes: number;
}

/** Refuses what the driver would alter or choke on, in one pass that also bounds the size. */
export class DocumentEncoder {
  readonly #knownNames = new Set<string>();
  #bytes = 0;

  /** `id` is what the document has as its `_id`. */
  encode(row: Row, idProperty: string, id: unknown = row.id, expiry?: Date): Encoded {
    const { properties } = row;
    if (properties[STAMP] !== undefined) {
      throw ValueError.under(STAMP, new ValueError('has the name of the field that holds the version stamp'));
    }
    if (properties[EXPIRY] !== undefined) {
      throw ValueError.under(EXPIRY, new ValueError('has the name of the field that holds the expiry'));
    }
    if (idProperty !== '_id' && properties._id != null && !valuesEqual(properties._id, properties[idProperty])) {
      throw ValueError.under('_id', new ValueError(`differs from the id, which MongoDB keeps under that name`));
    }
    this.#bytes = 6 * ELEMENT_BYTES;
    const key = this.#under(idProperty, id, 1);
    const document: Record<string, unknown> = { _id: key, ...this.#fields(properties, 1), [STAMP]: row.stamp };
    document._id = key;
    if (expiry) document[EXPIRY] = expiry;
    if (this.#bytes <= MAX_BYTES) return { row, document, bytes: this.#bytes };

    const bytes = BSON.calculateObjectSize(document, { ignoreUndefined: true });
    if (bytes > MAX_BYTES) throw new ValueError(`it takes ${bytes} bytes, and MongoDB allows a document 16 MiB`);
    return { row, document, bytes };
  }

  /** The same object, unless something in it has to be converted. */
  #fields(fields: Fields, depth: number): Fields {
    let converted = fields;
    for (const name of Object.keys(fields)) {
      const value = fields[name];
      if (value === undefined) continue;
      if (!this.#knownNames.has(name)) this.#admit(name);
      this.#bytes += 3 * name.length;
      const stored = this.#under(name, value, depth);
      if (!Object.is(stored, value)) converted = { ...converted, [name]: stored };
    }
    return converted;
  }

  #admit(name: string): void {
    try {
      checkName(name);
      if (name === '_bsontype') throw new ValueError('has a name that the MongoDB driver keeps for itself');
    } catch (error) {
      throw ValueError.under(name, error);
    }
    if (this.#knownNames.size < MAX_KNOWN_NAMES) this.#knownNames.add(name);
  }

  #under(key: string | number, value: unknown, depth: number): unknown {
    this.#bytes += ELEMENT_BYTES;
    try {
      return this.#value(value, depth + 1);
    } catch (error) {
      throw ValueError.under(key, error);
    }
  }

  #value(value: unknown, depth: number): unknown {
    if (typeof value === 'string') {
      this.#bytes += 3 * value.length;
      return wellFormed(value);
    }
    if (typeof value === 'number' || typeof value === 'boolean' || value === null) return value;
    if (typeof value === 'bigint' || value instanceof TypedValue) {
      const stored = bsonOf(value);
      return typeof stored === 'bigint' ? stored : this.#value(stored, depth);
    }
    if (value instanceof Date) return validDate(value);
    if (value instanceof Uint8Array) {
      this.#bytes += value.length;
      return value;
    }
    if (value instanceof BSON.BSONValue) {
      this.#bytes += BSON.calculateObjectSize({ value });
      return value;
    }
    checkDepth(depth, MAX_DEPTH);
    if (Array.isArray(value)) return this.#items(value, depth);
    if (typeof value === 'object' && isPlainObject(value)) return this.#fields(value, depth);
    return this.#value(dataOf(value), depth);
  }

  #items(items: unknown[], depth: number): unknown[] {
    let converted: unknown[] | undefined;
    for (let at = 0; at < items.length; at++) {
      const stored = this.#under(at, items[at], depth);
      if (!Object.is(stored, items[at])) (converted ??= [...items])[at] = stored;
    }
    return converted ?? items;
  }
}
