import type { EntryId } from '../../query/ids.js';
import type { Properties } from '../../query/syntax.js';
import type { Lock } from './memory/lock.js';
import type { Draft, StoredEntry } from './store.js';
import type { SpaceType } from '../entries/types/space-type.js';

const INSTANCE = 1;
const FLAT = 2;
const REDELIVERED = 4;

/** A stored entry in as few words of memory as it can be, since a space has millions. */
export class Version implements StoredEntry {
  readonly type: SpaceType;
  readonly id: EntryId;
  readonly properties: Properties;
  readonly bytes: number;
  lock: Lock | undefined;
  position = 0;
  line: object | string | number | undefined;
  #flags: number;

  constructor(
    draft: Omit<Draft, 'version'>,
    readonly version: number,
    readonly stamp: number,
    readonly sequence: number,
    readonly expiresAt: number | undefined,
  ) {
    this.type = draft.type;
    this.id = draft.id;
    this.properties = draft.properties;
    this.bytes = draft.bytes;
    this.#flags = (draft.isInstance ? INSTANCE : 0) | (draft.isFlat ? FLAT : 0);
  }

  get isInstance(): boolean {
    return (this.#flags & INSTANCE) !== 0;
  }

  get isFlat(): boolean {
    return (this.#flags & FLAT) !== 0;
  }

  get redelivered(): boolean {
    return (this.#flags & REDELIVERED) !== 0;
  }

  markRedelivered(): void {
    this.#flags |= REDELIVERED;
  }
}
