import { keyOf } from '../../query/values.js';
import { EntryLockedError, labelOf, SpaceFullError } from '../errors.js';
import { nextVersion } from '../next-version.js';
import type { Draft, StoredEntry, WriteCall, Written } from '../store.js';
import { Transaction } from '../transaction.js';
import type { Claims } from './claims.js';
import type { Journal } from './journal.js';
import type { Ledger } from './ledger.js';
import type { Outbox } from './outbox.js';

/** What a write has to wait for. */
export type Obstacle = 'lock' | 'room';

const SCRATCH = { timeout: Infinity, setting: '', manager: undefined };

/** Writes one draft at a time, if it can be written now. */
export class Writer {
  lastSequence = 0;
  #outbox: Outbox | undefined;

  constructor(
    private readonly spaceName: string,
    private readonly ledger: Ledger,
    private readonly claims: Claims,
    private readonly journal: Journal | undefined,
  ) {}

  /** `behindOthers` says that earlier writes are waiting for room, which this one may not take from them. */
  tryWrite(draft: Draft, call: WriteCall, behindOthers: boolean): Written | Obstacle | Error {
    const { transaction } = call;
    const { capacity, tables } = this.ledger;
    const table = tables.of(draft.type);
    const hold = table.holdOn(draft);
    if (hold && !hold.yieldsTo(transaction)) return 'lock';
    const previous = hold ? hold.pending : table.committed.get(keyOf(draft.id));
    let entry: StoredEntry;
    try {
      entry = nextVersion(draft, previous, call, this.lastSequence + 1);
      table.checkUnique(entry, transaction);
      // A container's commit is what makes room, so its writes never wait for any.
      const replaced = this.#outbox?.isBacklogged(draft.type) ? undefined : (previous ?? hold?.committed);
      if (!transaction?.terms.host && (!capacity.admits(entry, replaced) || (behindOthers && !replaced))) {
        return capacity.couldEverAdmit(entry) ? 'room' : this.refusal(draft, 'room', 0);
      }
      this.journal?.prepare(entry);
    } catch (error) {
      return error as Error;
    }
    this.lastSequence++;
    if (transaction) this.claims.stage(entry, previous, transaction);
    else this.ledger.commitAtOnce({ before: previous, after: entry });
    return { entry, previous };
  }

  /** Returns the first failure. One that comes midway rolls the caller's transaction back, as there are no savepoints. */
  writeAllOrNone(drafts: readonly Draft[], call: WriteCall): Error | undefined {
    const scratch = !call.transaction && drafts.length > 1 ? new Transaction(SCRATCH) : undefined;
    const transaction = call.transaction ?? scratch;
    let failure: Error | undefined;
    for (const draft of drafts) {
      const outcome = this.tryWrite(draft, { ...call, transaction }, false);
      if (typeof outcome === 'string') failure = this.refusal(draft, outcome, 0);
      else if (outcome instanceof Error) failure = outcome;
      if (failure && draft !== drafts[0]) call.transaction?.doom(failure);
      if (failure) break;
    }
    if (scratch) {
      if (failure) this.claims.rollback(scratch);
      else this.claims.commit(scratch);
      void scratch.rollback();
    }
    return failure;
  }

  /** From now on, each committed change is followed by the entry that records it, for which there is always room. */
  recordIn(outbox: Outbox): void {
    this.#outbox = outbox;
    this.ledger.afterCommit = (step) => {
      const entry = outbox.entryFor(step, this.lastSequence + 1);
      if (!entry) return;
      this.lastSequence++;
      this.ledger.commitAtOnce({ before: undefined, after: entry });
    };
  }

  refusal(draft: Pick<Draft, 'type' | 'id'>, obstacle: Obstacle, waited: number): Error {
    const wait = waited > 0 ? ` after waiting ${waited} ms` : '';
    if (obstacle === 'lock') return new EntryLockedError(`${labelOf(draft)} is held by a transaction${wait}`);
    const { capacity, parkings } = this.ledger;
    const parked = parkings.size > 0 ? `, and ${parkings.size} parked entries count` : '';
    return new SpaceFullError(
      `The space "${this.spaceName}" has no room for ${labelOf(draft)}${wait}: ${capacity.describe()}${parked}`,
    );
  }
}
