import { expect } from 'chai';
import { EntryRejectedError, SpaceDocument } from 'spaceunit';

const stamps = new WeakMap<object, number>();
let lastStamp = Date.now() * 1000;
let lastName = 0;

export const quiet = { debug() {}, info() {}, warn() {}, error() {} };

export const uniqueName = (prefix: string) => `${prefix}_${process.pid}_${++lastName}`;

/** A version of a document, newer than all that were made before it. Its id is its first property. */
export function version(typeName: string, properties: object) {
  const document = new SpaceDocument(typeName, properties);
  stamps.set(document, ++lastStamp);
  return document;
}

/** What a container would hand over with entries made by `version`. */
export function delivery(overrides = {}) {
  return {
    signal: new AbortController().signal,
    metadataOf(entry) {
      const [idProperty, id] = Object.entries(entry.properties)[0];
      return { typeName: entry.typeName, idProperty, declaredId: [idProperty], id, stamp: stamps.get(entry) };
    },
    ...overrides,
  };
}

export const archive = (handler, ...entries) => handler.archive(entries, delivery());

export async function failureOf(work: Promise<unknown>, type = Error) {
  const error = await work.then(
    () => expect.fail('It succeeded'),
    (reason) => reason,
  );
  expect(error, error?.stack).to.be.instanceOf(type);
  return error;
}

/** Asserts that just this entry is rejected of a batch, and returns the reason. */
export async function rejectionOf(handler, bad: object, ...others: object[]): Promise<string> {
  const batch = [...others.slice(0, 1), bad, ...others.slice(1)];
  const { rejections } = await failureOf(archive(handler, ...batch), EntryRejectedError);
  expect(rejections).to.have.length(1);
  expect(rejections[0].entry).to.equal(bad);
  return rejections[0].error.message;
}

export function nested(levels: number): object {
  return levels === 1 ? { end: true } : { next: nested(levels - 1) };
}

/** Leaves out what a reader would not count as a property: nulls, and the handler's own fields. */
export function propertiesIn(row: object, convert: (value) => unknown, ...hidden: string[]): object {
  const shown = Object.entries(row).filter(([name, value]) => value !== null && !hidden.includes(name));
  return Object.fromEntries(shown.map(([name, value]) => [name, convert(value)]));
}

export const narrowed = (value) =>
  typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : value;
