import { draftOf } from '../entries/entry-forms.js';
import {
  EntryAlreadyInSpaceError,
  EntryLockedError,
  EntryNotInSpaceError,
  OptimisticLockError,
  SpaceFullError,
} from '../errors.js';
import { MemoryStore } from '../stores/memory/memory-store.js';
import { SHARED_RECORD } from './shared-record-type.js';
import { SpaceDocument } from '../entries/space-document.js';
import type { Space } from './space.js';
import { AS_COMMITTED, type EntryStore } from '../stores/store.js';
import { transact, type Transaction } from '../transactions/transaction.js';
import type { SpaceType } from '../entries/types/space-type.js';
import { TypeRegistry } from '../entries/types/type-registry.js';

const CONFLICTS = [EntryAlreadyInSpaceError, EntryNotInSpaceError, OptimisticLockError, EntryLockedError];

/** Like a container's writes, these may exceed the capacity, or a full space could not be rolled. */
const MAKING_ROOM = { timeout: 5, setting: 'the roll-over' };

const homes = new WeakMap<Space, { type: SpaceType; store: () => EntryStore }>();

/** A space that is not durable has its records beside it, where they take none of its capacity. */
function homeOf(space: Space) {
  if (!homes.has(space)) {
    const types = space.durable ? space.types : new TypeRegistry(space.logger, false);
    const room = { capacity: Infinity, capacityBytes: Infinity, journal: undefined };
    const own = space.durable ? undefined : new MemoryStore({ name: space.name, types, ...room });
    homes.set(space, { type: types.declare(SHARED_RECORD), store: () => own ?? space.storeFor(true) });
  }
  return homes.get(space)!;
}

/** A small record that all processes of a space share, and that lasts exactly as long as the space's entries do. */
export class SharedRecord<Content extends object> {
  constructor(
    private readonly space: Space,
    private readonly id: string,
  ) {}

  async read(): Promise<{ content: Content; version: number } | undefined> {
    const { type, store } = homeOf(this.space);
    const [stored] = await store().findByIds(type, [this.id], AS_COMMITTED);
    return stored && { content: stored.properties as Content, version: stored.version };
  }

  /** Whether it was still at `version`, which is 0 for a record that does not exist, and so has been written. */
  async replace(version: number, content: Content, lease = Infinity): Promise<boolean> {
    const { type, store } = homeOf(this.space);
    const draft = { ...draftOf(new SpaceDocument(SHARED_RECORD.typeName, { ...content, id: this.id }), type), version };
    const mode = version === 0 ? 'write-only' : 'update-only';
    const write = async (transaction?: Transaction) =>
      (await store().write([draft], { transaction, timeout: 0, mode, lease }))[0];
    let outcome = await write();
    if (outcome instanceof SpaceFullError) outcome = await transact({ ...MAKING_ROOM, host: this }, write);
    if (outcome instanceof Error && !CONFLICTS.some((conflict) => outcome instanceof conflict)) throw outcome;
    return !(outcome instanceof Error);
  }
}
