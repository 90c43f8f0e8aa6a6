// The driver sends documents that are BSON already, as its own bulk writes do, but has no public way to ask for that.
// So package.json names its minor version, and this is the only file that reaches into it.
import { createRequire } from 'node:module';
import { BSON, type Document } from 'mongodb';
import type { Encoded } from './document.js';

type Sequence = new (field: string) => { push(document: Document, bson: Uint8Array): number };

const { DocumentSequence } = createRequire(import.meta.url)('mongodb/lib/cmap/commands.js') as {
  DocumentSequence: Sequence;
};

/** What stands for `documents` in an insert. Only a client of this copy of the driver, without encryption, can send it. */
export function sequenceOf(documents: readonly Encoded[]): object {
  const sequence = new DocumentSequence('documents');
  // The first argument is only for the monitoring of commands.
  for (const one of documents) sequence.push(one, one.bson ?? BSON.serialize(one.document, { ignoreUndefined: true }));
  return sequence;
}
