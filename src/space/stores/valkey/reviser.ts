import { EntryLockedError } from '../../errors.js';
import { Transaction } from '../../transactions/transaction.js';
import { DEFAULT_TRANSACTION_TIMEOUT } from '../../transactions/transaction-manager.js';
import type { Draft, Selection, StoredEntry, TransactionParticipant, WriteCall } from '../store.js';
import type { Finder } from './finder.js';
import type { LockWaits } from './lock-waits.js';
import type { ReadContext } from './scan.js';
import { matches } from './search.js';
import { escaped, idKeyOf } from './sort-key.js';
import { forWriters, type Wakeups } from './wakeups.js';
import { WriteJob } from './write-job.js';
import type { Writer } from './writer.js';

/** How often a change is tried before it locks its matches, and how often it then tries whatever its timeout. */
const TRIES = 3;

const OWN_TERMS = { timeout: DEFAULT_TRANSACTION_TIMEOUT, setting: 'a change', manager: undefined };

/** Others have updated some of the matches between each look and its write. */
const OUTRUN = Symbol('outrun');

type Revision = (entry: StoredEntry) => Draft;

/**
 * Changes all matches or none. It reads them, and writes if none has changed since. Among busy writers that may never
 * be so, and it then locks the matches as it finds them, in a transaction of its own if the caller has none.
 */
export class Reviser {
  constructor(
    private readonly writer: Writer,
    private readonly finder: Finder,
    private readonly wakeups: Wakeups,
    private readonly waits: LockWaits,
    private readonly store: TransactionParticipant,
  ) {}

  async revise(selection: Selection, revision: Revision, call: WriteCall): Promise<number> {
    const deadline = performance.now() + call.timeout;
    const count = await this.#try(selection, revision, call, undefined);
    if (count !== OUTRUN) return count;
    for (;;) {
      const transaction = call.transaction ?? new Transaction(OWN_TERMS);
      // A timeout of 0 would pass held matches over.
      const timeout = call.timeout && Math.max(1, Math.round(deadline - performance.now()));
      try {
        transaction.enlist(this.store, true);
        const locked = await this.#try(selection, revision, { ...call, transaction, timeout }, deadline);
        if (locked === OUTRUN) {
          throw new EntryLockedError(`Others kept updating the ${selection.type.name} entries that were to be changed`);
        }
        if (!call.transaction) await transaction.commit();
        return locked;
      } catch (error) {
        if (call.transaction || !transaction.conflicted || performance.now() >= deadline) throw error;
      } finally {
        if (!call.transaction) await transaction.rollback();
      }
    }
  }

  /** With `locksUntil` it locks the matches first, and goes on until then. */
  async #try(selection: Selection, revision: Revision, call: WriteCall, locksUntil: number | undefined) {
    // It waits only for the entries that matched at first, or a busy container could keep it waiting for ever.
    let first: Set<string> | undefined;
    let obstructed: [Draft, obstacle: string] | undefined;
    const exclusive = { ...call, access: 'exclusive-read', max: Infinity } as const;
    const attempt = async (context: ReadContext): Promise<number | typeof OUTRUN | undefined> => {
      for (let tries = 0; tries < TRIES || performance.now() < (locksUntil ?? 0); tries++) {
        call.signal?.throwIfAborted();
        // One look shows both the free matches and the held ones, so none can slip through between two.
        const foreign: StoredEntry[] = [];
        const found = await matches({ ...context, onForeign: (entry) => foreign.push(entry) }, selection, Infinity);
        const held = foreign.filter(({ properties }) => selection.test(properties));
        first ??= new Set([...found, ...held].map(placeOf));
        const blockers = held.filter((entry) => first!.has(placeOf(entry)));
        if (blockers.length > 0 && call.timeout > 0) {
          obstructed = [blockers[0]!, 'L'];
          await this.waits.begin(call, blockers);
          return undefined;
        }
        this.waits.end(call);
        if (locksUntil !== undefined && (await this.finder.acquire(found, exclusive)).length < found.length) continue;
        const jobs = found.map((entry) => new WriteJob(revision(entry), call, entry));
        await this.writer.replace(context.schema, jobs, call);
        for (const { draft, outcome, obstacle } of jobs) {
          if (outcome instanceof Error) throw outcome;
          if (obstacle?.[0] === 'P') {
            obstructed = [draft, obstacle];
            return undefined;
          }
          if (obstacle && obstacle !== 'L') throw this.writer.refusal(draft, obstacle, 0);
        }
        if (jobs.every(({ outcome }) => outcome)) return jobs.length;
      }
      return OUTRUN;
    };
    const { type } = selection;
    const outcome = await this.wakeups
      .until(forWriters, call, () => this.finder.claimMutex.run(type, () => this.finder.view(type, exclusive, attempt)))
      .finally(() => this.waits.end(call));
    if (outcome !== undefined) return outcome;
    throw this.writer.refusal(...obstructed!, call.timeout);
  }
}

function placeOf({ type, id }: StoredEntry): string {
  return `${escaped(type.name)}\x02${idKeyOf(id)}`;
}
