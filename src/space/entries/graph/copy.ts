import type { Properties } from '../../../query/syntax.js';
import { InvalidEntryError } from '../../errors.js';
import { SpaceDocument } from '../space-document.js';
import { obstacleToCopying } from './classes.js';

// Generous guesses at what V8 spends, so that the heap outlasts a space's capacity.
const BYTES_PER_OBJECT = 72;
const BYTES_PER_MEMBER = 32;
/** A name that other objects do not share, as in an object keyed by ids, needs a string and a hidden class. */
const BYTES_PER_NEW_NAME = 160;
const MOST_NAMES = 4096;
const recentNames = new Set<string>();

/**
 * Copies one entry's properties. Objects that are shared or cyclic in the original are so in the copy.
 * It loops rather than recurses, as a graph can be deeper than the stack.
 */
export class GraphCopy {
  /** An estimate of the memory that the copy takes. */
  bytes = BYTES_PER_OBJECT;
  /** The most elements in any one collection, and the property that it is found under. */
  largestCollection = 0;
  largestCollectionProperty = '';

  #copies: Map<object, object> | undefined;
  #unfilled: object[] | undefined;
  #property = '';
  readonly #source: object;
  readonly #otherSource: object | undefined;
  readonly #target: Properties;
  readonly #document: SpaceDocument | undefined;
  readonly #adopts: boolean;
  #isFlat = true;

  /**
   * `target` is a shallow copy of `source`, or a merge of it and `otherSource`, and is deepened in place.
   * `document` is the one that will wrap it. `adopts` keeps the values of a tree that nobody else has, and only measures them.
   */
  constructor(source: object, target: object, document?: SpaceDocument, otherSource?: object, adopts = false) {
    this.#adopts = adopts;
    this.#source = source;
    this.#otherSource = otherSource;
    this.#target = target as Properties;
    this.#document = document;
    const properties = this.#target;
    // V8 reads the values of a for-in loop by their place, where any other loop would look each name up.
    for (const name in properties) {
      if (!Object.prototype.hasOwnProperty.call(properties, name)) continue;
      this.#property = name;
      this.#deepen(properties, name, properties[name]);
      while (this.#unfilled?.length) this.#fill(this.#unfilled.pop()!);
    }
  }

  /** Whether every value is a primitive, so that a shallow copy is a whole one. */
  get isFlat(): boolean {
    return this.#isFlat;
  }

  #deepen(holder: Properties, name: string, value: unknown = holder[name]): void {
    this.bytes += name.length;
    const copy = this.#copyOf(value);
    if (typeof value === 'object') holder[name] = copy;
  }

  #copyOf(value: unknown): unknown {
    this.bytes += BYTES_PER_MEMBER;
    if (typeof value === 'string') this.bytes += 2 * value.length;
    else if (typeof value === 'function' || typeof value === 'symbol') throw this.#refusal(`a ${typeof value}`);
    if (typeof value !== 'object' || value === null) return value;

    this.#isFlat = false;
    if (this.#adopts) return this.#shallowCopyOf(value);
    const copies = (this.#copies ??= new Map());
    if (value === this.#source || value === this.#otherSource) return this.#target;
    let copy = copies.get(value) as object | undefined;
    if (copy === undefined) copies.set(value, (copy = this.#shallowCopyOf(value)));
    return copy;
  }

  #shallowCopyOf(value: object): object {
    this.bytes += BYTES_PER_OBJECT;
    const prototype = Object.getPrototypeOf(value) as object | null;
    if (prototype === Object.prototype) return this.#fillLater(this.#adopts ? value : { ...value });
    if (Array.isArray(value)) return this.#fillLater(this.#adopts ? value : Array.from(value));
    if (value instanceof Date) return new Date(value.getTime());
    if (value instanceof Map) return this.#fillLater(new Map(value));
    if (value instanceof Set) return this.#fillLater(new Set(value));
    if (value instanceof RegExp) return new RegExp(value);
    if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) {
      // A data directory that held one would not open on Node.js 20 or 22.
      if (value.constructor.name === 'Float16Array') throw this.#refusal('a Float16Array');
      this.bytes += 2 * BYTES_PER_OBJECT + value.byteLength;
      return copyBytes(value);
    }
    if (this.#document && value instanceof SpaceDocument && value.properties === this.#source) return this.#document;
    const obstacle = obstacleToCopying(value);
    if (obstacle !== null) throw this.#refusal(obstacle);
    return this.#fillLater(instanceWith(prototype, value));
  }

  #fillLater(copy: object): object {
    (this.#unfilled ??= []).push(copy);
    return copy;
  }

  #fill(copy: object): void {
    if (Array.isArray(copy)) {
      this.#noteCollection(copy.length);
      for (let index = 0; index < copy.length; index++) copy[index] = this.#copyOf(copy[index]);
    } else if (copy instanceof Map || copy instanceof Set) {
      this.#noteCollection(copy.size);
      const pairs = [...(copy as Map<unknown, unknown>).entries()];
      copy.clear();
      for (const [key, value] of pairs) {
        if (copy instanceof Set) copy.add(this.#copyOf(value));
        else copy.set(this.#copyOf(key), this.#copyOf(value));
      }
    } else {
      for (const name of Object.keys(copy)) {
        if (isNewName(name)) this.bytes += BYTES_PER_NEW_NAME;
        this.#deepen(copy as Properties, name);
      }
    }
  }

  #noteCollection(size: number): void {
    if (size > this.largestCollection)
      [this.largestCollection, this.largestCollectionProperty] = [size, this.#property];
  }

  #refusal(what: string): InvalidEntryError {
    return new InvalidEntryError(`The property "${this.#property}" holds ${what}, which a space cannot store`);
  }
}

/** A deep copy of one value. `name` stands for it in messages. */
export function copyOfValue(value: unknown, name: string): unknown {
  const holder = { [name]: value };
  new GraphCopy({}, holder);
  return holder[name];
}

/** Whether an object keeps its state in named members, as a list, a date or a buffer does not. */
export function hasMembers(value: unknown): value is object {
  return value instanceof Map || Object.prototype.toString.call(value) === '[object Object]';
}

/** An object with these properties and this prototype. No constructor or setter runs. */
export function instanceWith(prototype: object | null, properties: object): object {
  return Object.setPrototypeOf({ ...properties }, prototype) as object;
}

function isNewName(name: string): boolean {
  if (recentNames.has(name)) return false;
  if (recentNames.size === MOST_NAMES) recentNames.clear();
  recentNames.add(name);
  return true;
}

function copyBytes(bytes: ArrayBuffer | ArrayBufferView): object {
  if (bytes instanceof ArrayBuffer) return bytes.slice(0);
  // Only the viewed part, and outside Node's shared pool, of which a small Buffer would keep 8 KiB alive.
  const buffer = bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.byteLength);
  if (Buffer.isBuffer(bytes)) return Buffer.from(buffer);
  return new (bytes.constructor as new (buffer: ArrayBufferLike) => object)(buffer);
}
