// The values of Extended JSON that JavaScript has no type for. The fields of each are its Extended JSON, so that
// JSON.stringify, or a structured clone, gives what a feed reads back.
import { SpaceUnitError } from '../common/errors.js';

const OBJECT_ID = /^[\da-f]{24}$/i;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** A value that an entry holds whole, and that keeps its type in MongoDB. */
export abstract class TypedValue {
  /** What it counts as in queries, and what a database without its type stores. */
  abstract get plain(): unknown;
}

/** MongoDB's ObjectId. In queries and as an id it counts as its text. */
export class ObjectId extends TypedValue {
  readonly $oid: string;

  constructor(hex: string) {
    super();
    if (!ObjectId.isValid(hex)) throw new SpaceUnitError('An ObjectId is 24 hex digits');
    this.$oid = hex.toLowerCase();
  }

  static isValid(hex: unknown): hex is string {
    return typeof hex === 'string' && OBJECT_ID.test(hex);
  }

  override get plain(): string {
    return this.$oid;
  }

  override toString(): string {
    return this.$oid;
  }
}

/** A UUID that MongoDB holds as binary data. In queries and as an id it counts as its text. */
export class Uuid extends TypedValue {
  readonly $uuid: string;

  constructor(text: string) {
    super();
    if (!Uuid.isValid(text)) throw new SpaceUnitError('A Uuid is 32 hex digits, in groups of 8, 4, 4, 4 and 12');
    this.$uuid = text.toLowerCase();
  }

  static isValid(text: unknown): text is string {
    return typeof text === 'string' && UUID.test(text);
  }

  override get plain(): string {
    return this.$uuid;
  }

  override toString(): string {
    return this.$uuid;
  }
}

/** Binary data with a subtype of BSON. In queries and as an id it counts as its bytes. */
export class Binary extends TypedValue {
  readonly $binary: { readonly base64: string; readonly subType: string };

  constructor(bytes: Uint8Array, subType: number) {
    super();
    if ((subType & 0xff) !== subType) throw new SpaceUnitError('The subtype of a Binary is from 0 to 255');
    this.$binary = { base64: Buffer.from(bytes).toString('base64'), subType: subType.toString(16).padStart(2, '0') };
  }

  get bytes(): Buffer {
    return Buffer.from(this.$binary.base64, 'base64');
  }

  get subType(): number {
    return parseInt(this.$binary.subType, 16);
  }

  override get plain(): Buffer {
    return this.bytes;
  }
}

/** Any other type of BSON, such as a timestamp or a regular expression, with the fields of its Extended JSON. */
export class BsonValue extends TypedValue {
  readonly [field: `$${string}`]: unknown;

  constructor(extendedJson: object) {
    super();
    Object.assign(this, extendedJson);
  }

  override get plain(): object {
    return { ...(this as object) };
  }
}

/** The text, bytes or object that a typed value stands for. A finite Decimal, like any other value, is itself. */
export function plainOf(value: unknown): unknown {
  return value instanceof TypedValue ? value.plain : value;
}
