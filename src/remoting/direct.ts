/*
 * On a grid, a call that travels as entries takes five atomic steps, which only concurrent calls can share.
 * So unless very many wait, a small executor request and its answer go as messages, straight to whoever listens.
 * If nobody does, they are written as entries after all. A message can be lost, so a call that has had no answer for
 * a while is followed by an entry that only asks after it, and that a fail-over treats as it does any request.
 */
import { draftOf } from '../space/entries/entry-forms.js';
import { SpaceDocument } from '../space/entries/space-document.js';
import type { SpaceType } from '../space/entries/types/space-type.js';
import { decodeEntry, encodeEntry } from '../space/stores/entry-codec.js';
import type { Draft, SpaceStore } from '../space/stores/store.js';
import type { Messenger } from '../space/stores/valkey/messenger.js';
import { Version } from '../space/stores/version.js';
import type { Answer, Request } from './protocol.js';

/** The number in each topic is the version of the format. */
export const CALLS_TOPIC = 'calls:1';
export const answersTopic = (caller: string): string => `answers:1:${caller}`;

/** By the space's estimate. It keeps far below the buffer at which a server cuts a subscriber off. */
const MOST_BYTES = 16_384;

export function messengerOf(partition: SpaceStore): Messenger | undefined {
  return partition.onGrid ? partition.partitions[0]!.messenger : undefined;
}

/** A copy of a request or an answer, for a message or for a write. */
export function draftFor(content: Request | Answer, type: SpaceType): Draft {
  return draftOf(new SpaceDocument(type.name, { ...content }), type);
}

/** Undefined if it is too large. */
export function toMessage(draft: Draft): string | undefined {
  if (draft.bytes > MOST_BYTES) return undefined;
  const body = encodeEntry(new Version(draft, 1, 0, 0, undefined));
  return typeof body === 'string' ? body : Buffer.from(body).toString('base64');
}

/** Undefined if it cannot be read, which then counts as lost. */
export function fromMessage<Content extends Request | Answer>(message: string, type: SpaceType): Content | undefined {
  try {
    const stored = decodeEntry(0, message.startsWith('[') ? message : Buffer.from(message, 'base64'), () => type);
    return stored.properties as unknown as Content;
  } catch {
    return undefined;
  }
}
