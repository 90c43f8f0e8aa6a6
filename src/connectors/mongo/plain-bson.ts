import type { Row } from '../archive.js';
import { EXPIRY, STAMP } from '../shared/archive-layout.js';
import { type Fields, isPlainObject } from '../shared/values.js';
import type { Encoded } from './document.js';

const TYPE = { double: 1, string: 2, object: 3, array: 4, boolean: 8, date: 9, null: 10, int32: 16 } as const;

const PAGE_BYTES = 256 * 1024;
/** Each document has at least so much room. */
const LEAST_ROOM = PAGE_BYTES / 8;
/** More than an element takes beside its name and its text, and than the ends of all objects around it. */
const MARGIN = 64;
const MOST_LEVELS = 32;
/** Up to this length a loop copies text faster than a native call. */
const SHORT_TEXT = 24;

/** The document itself is made only if it is needed, which it is not for an insert. */
class PlainDocument implements Encoded {
  #document: Fields | undefined;

  constructor(
    readonly row: Row,
    readonly bson: Uint8Array,
    private readonly id: unknown,
    private readonly expiry: Date | undefined,
  ) {}

  get bytes(): number {
    return this.bson.length;
  }

  get document(): Fields {
    const { row, id, expiry } = this;
    return (this.#document ??= { _id: id, ...row.properties, [STAMP]: row.stamp, ...(expiry && { [EXPIRY]: expiry }) });
  }
}

/**
 * Checks the usual document and writes it as BSON in one pass, in a third of the time that a check and the driver take.
 * That is a small one of JSON's values and dates, with names in ASCII. It gives up on any other, and refuses none.
 */
export class PlainEncoder {
  #page = Buffer.alloc(0);
  #view = new DataView(this.#page.buffer);
  #at = 0;

  /** Takes what `DocumentEncoder.encode` does, and gives the same document or none. */
  encode(row: Row, idProperty: string, id: unknown, expiry: Date | undefined): Encoded | undefined {
    const { properties } = row;
    if (STAMP in properties || EXPIRY in properties) return undefined;
    if ('_id' in properties && (idProperty !== '_id' || properties._id !== id)) return undefined;
    if (this.#page.length - this.#at < LEAST_ROOM) {
      this.#page = Buffer.allocUnsafeSlow(PAGE_BYTES);
      this.#view = new DataView(this.#page.buffer);
      this.#at = 0;
    }
    const start = this.#at;
    this.#at += 4;
    const isPlain =
      this.#element('_id', id, 1) &&
      this.#members(properties, 1) &&
      this.#element(STAMP, row.stamp, 1) &&
      (!expiry || this.#element(EXPIRY, expiry, 1));
    if (!isPlain) return void (this.#at = start);
    this.#end(start);
    return new PlainDocument(row, new Uint8Array(this.#page.buffer, start, this.#at - start), id, expiry);
  }

  #members(fields: Fields, depth: number): boolean {
    for (const name in fields) {
      const value = fields[name];
      if (!Object.prototype.hasOwnProperty.call(fields, name)) continue;
      if (value === undefined || (depth === 1 && name === '_id')) continue;
      if (name === '_bsontype' || !this.#element(name, value, depth)) return false;
    }
    return true;
  }

  #element(name: string, value: unknown, depth: number): boolean {
    const page = this.#page;
    const typeAt = this.#at++;
    const mostBytes = name.length + (typeof value === 'string' ? 3 * value.length : 0) + MARGIN;
    if (typeAt + mostBytes > page.length || !this.#ascii(name)) return false;
    page[this.#at++] = 0;
    const type = this.#value(value, depth);
    if (type !== undefined) page[typeAt] = type;
    return type !== undefined;
  }

  /** Returns the type that it has written. */
  #value(value: unknown, depth: number): number | undefined {
    const view = this.#view;
    const start = this.#at;
    if (typeof value === 'string') {
      this.#at += 4;
      if (value.length > SHORT_TEXT || !this.#ascii(value)) {
        if (!value.isWellFormed()) return undefined;
        this.#at += this.#page.write(value, this.#at);
      }
      this.#page[this.#at++] = 0;
      view.setInt32(start, this.#at - start - 4, true);
      return TYPE.string;
    }
    if (typeof value === 'number') {
      const isInt32 = Object.is(value | 0, value);
      if (isInt32) view.setInt32(start, value, true);
      else view.setFloat64(start, value, true);
      this.#at += isInt32 ? 4 : 8;
      return isInt32 ? TYPE.int32 : TYPE.double;
    }
    if (typeof value === 'boolean') {
      this.#page[this.#at++] = value ? 1 : 0;
      return TYPE.boolean;
    }
    if (value === null) return TYPE.null;
    if (value instanceof Date && !Number.isNaN(value.getTime())) {
      view.setBigInt64(start, BigInt(value.getTime()), true);
      this.#at += 8;
      return TYPE.date;
    }
    return typeof value === 'object' && depth < MOST_LEVELS ? this.#nested(value, depth + 1) : undefined;
  }

  #nested(value: object, depth: number): number | undefined {
    const start = this.#at;
    this.#at += 4;
    if (Array.isArray(value)) {
      for (let at = 0; at < value.length; at++) if (!this.#element(String(at), value[at], depth)) return undefined;
    } else if (!isPlainObject(value) || !this.#members(value, depth)) return undefined;
    this.#end(start);
    return Array.isArray(value) ? TYPE.array : TYPE.object;
  }

  #end(start: number): void {
    this.#page[this.#at++] = 0;
    this.#view.setInt32(start, this.#at - start, true);
  }

  /** Writes nothing unless it is all ASCII, without a NUL. */
  #ascii(text: string): boolean {
    const page = this.#page;
    const start = this.#at;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === 0 || code > 0x7f) return false;
      page[start + at] = code;
    }
    this.#at += text.length;
    return true;
  }
}
