import type { MaybePromise } from '../../../common/maybe-promise.js';
import { SpaceFullError } from '../../errors.js';
import type { Draft, WriteCall, Written } from '../store.js';
import type { Dispatcher } from './dispatcher.js';
import type { Capacity } from './capacity.js';
import type { Obstacle, Writer } from './writer.js';

/** One call's drafts, written in order, as far as locks and room allow and then as they come free. */
export class BatchWrite {
  readonly #outcomes: (Written | Error)[] = [];
  readonly #stored: Promise<void>[] = [];

  constructor(
    private readonly drafts: readonly Draft[],
    private readonly call: WriteCall,
    private readonly writer: Writer,
    private readonly dispatcher: Dispatcher,
    private readonly capacity: Capacity,
  ) {}

  run(): MaybePromise<(Written | Error)[]> {
    const state = this.#advance(false);
    return state === 'done' && this.#stored.length === 0 ? this.#outcomes : this.#finish(state);
  }

  async #finish(state: Obstacle | 'done'): Promise<(Written | Error)[]> {
    if (state !== 'done') await this.#wait(state);
    await Promise.all(this.#stored);
    return this.#outcomes;
  }

  async #wait(first: Obstacle): Promise<void> {
    const { call, dispatcher, capacity, drafts } = this;
    const deadline = performance.now() + call.timeout;
    const bytes = drafts.reduce((sum, draft) => sum + draft.bytes, 0);
    // Waiting writes take memory too, so a caller that never awaits them is refused in the end.
    const mayWait = call.timeout > 0 && capacity.queue(bytes);
    let state: Obstacle | 'done' | undefined = first;
    try {
      while (mayWait && state !== undefined && state !== 'done') {
        state = await this.#waitOut(state, Math.max(0, deadline - performance.now()));
        // The obstacle may have gone in the moment between two wait queues.
        if (state !== undefined && state !== 'done') state = this.#advance(false);
      }
      if (state !== 'done') this.#advance(false, mayWait ? call.timeout : 0);
    } finally {
      if (mayWait) capacity.queue(-bytes);
      dispatcher.serveWriters();
    }
  }

  /** Resolves to what comes after this kind of obstacle, or to undefined at the timeout. */
  #waitOut(obstacle: Obstacle, timeout: number): Promise<Obstacle | 'done' | undefined> {
    const { dispatcher, writer, drafts } = this;
    const call = { ...this.call, timeout };
    const attempt = () => {
      const next = this.#advance(obstacle === 'room');
      return next === obstacle ? undefined : next;
    };
    if (obstacle === 'lock') {
      return dispatcher.waitForLocks(call, () => writer.blockersOf(drafts[this.#outcomes.length], call), attempt);
    }
    return (obstacle === 'room' ? dispatcher.waitingForRoom : dispatcher.waitingForListener).wait(
      undefined,
      call,
      attempt,
    );
  }

  /** Writes on until something is in the way. Once it has `waited`, it refuses such a draft and goes on. */
  #advance(isFirstInLine: boolean, waited?: number): Obstacle | 'done' {
    for (;;) {
      const written = this.#outcomes.length;
      const state = this.#writeRun(isFirstInLine, waited);
      // A waiting take that was handed these entries may have made room already.
      if (state === 'done' || this.#outcomes.length === written) return state;
    }
  }

  #writeRun(isFirstInLine: boolean, waited: number | undefined): Obstacle | 'done' {
    const { drafts, call, writer, dispatcher } = this;
    const outcomes = this.#outcomes;
    const from = outcomes.length;
    const behindOthers = !isFirstInLine && dispatcher.waitingForRoom.size > 0;
    let state: Obstacle | 'done' = 'done';
    call.transaction?.assertActive();
    while (outcomes.length < drafts.length && state === 'done') {
      const draft = drafts[outcomes.length]!;
      const outcome = writer.tryWrite(draft, call, behindOthers);
      if (typeof outcome !== 'string') outcomes.push(outcome);
      else if (waited === undefined) state = outcome;
      else outcomes.push(passing(writer.refusal(draft, outcome, waited)));
    }
    const to = outcomes.length;
    const stored = dispatcher.dispatch();
    if (stored) this.#stored.push(stored.catch((error: Error) => void outcomes.fill(error, from, to)));
    return state;
  }
}

/** Also for a write that was not let wait. */
function passing(refusal: Error): Error {
  if (refusal instanceof SpaceFullError) refusal.isPassing = true;
  return refusal;
}
