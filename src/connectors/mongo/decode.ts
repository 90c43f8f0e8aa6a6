import { BSON, type Document } from 'mongodb';
import { messageOf } from '../../common/errors.js';
import { toBuffer, ValueError } from '../shared/values.js';

const [OBJECT, ARRAY] = [3, 4];
const REFERENCE = Buffer.from('$ref\0');

/** The driver would drop or change the flags of a regular expression. */
export const FOR_ENTRY = { useBigInt64: true, bsonRegExp: true };

/** Each value in its BSON type. Text that is no UTF-8 must not keep a write from replacing it. */
export const AS_STORED = { promoteValues: false, bsonRegExp: true, validation: { utf8: false } };

/** A document that was read with `raw`. A ValueError names a field that cannot be read. */
export function decode(raw: Document, options: BSON.DeserializeOptions): Document {
  const bytes = toBuffer(raw as Uint8Array);
  // The driver makes a DBRef of a subdocument with `$ref`, and takes a dotted collection name apart.
  if (bytes.includes(REFERENCE)) return Object.fromEntries(elementsOf(bytes, 0, options));
  try {
    return BSON.deserialize(bytes, options);
  } catch {
    return Object.fromEntries(elementsOf(bytes, 0, options));
  }
}

function elementsOf(
  bytes: Buffer,
  start: number,
  options: BSON.DeserializeOptions,
  isArray = false,
): [string, unknown][] {
  return Array.from(BSON.onDemand.parseToElements(bytes, start), ([type, nameAt, nameLength, at, length]) => {
    const name = bytes.toString('utf8', nameAt, nameAt + nameLength);
    try {
      if (type !== OBJECT && type !== ARRAY) return [name, scalar(type, bytes.subarray(at, at + length), options)];
      const inner = elementsOf(bytes, at, options, type === ARRAY);
      return [name, type === ARRAY ? inner.map(([, item]) => item) : Object.fromEntries(inner)];
    } catch (error) {
      throw ValueError.under(isArray ? Number(name) : name, error);
    }
  });
}

/** The driver reads only whole documents, so the value gets one of its own, as the field `v`. */
function scalar(type: number, value: Buffer, options: BSON.DeserializeOptions): unknown {
  const document = Buffer.concat([Buffer.of(0, 0, 0, 0, type), Buffer.from('v\0'), value, Buffer.of(0)]);
  document.writeInt32LE(document.length);
  try {
    return BSON.deserialize(document, options).v;
  } catch (error) {
    throw new ValueError(`cannot be read: ${messageOf(error)}`);
  }
}
