import type { Encoded } from './encoding.js';
import { type Bundle, type Executor, NOT_STARTED, type Outcome, type Results } from './executor.js';

/** How long a batch may stay silent after one of its tasks has been stopped, in milliseconds. It is then withdrawn. */
const STOP_GRACE_PERIOD = 250;

/** One task's part of a batch. */
export interface Request {
  readonly jobs: readonly Encoded[];
  readonly signal: AbortSignal;
  readonly deadline: number;
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

/** The jobs of several tasks in one message. Neither a long job nor a stop of one task reaches the others. */
export class SharedBatch {
  readonly #control = new AbortController();
  /** The request whose job has outlasted the thread's time slice. All others have had their outcomes. */
  #slowRequest: Request | undefined;
  #graceTimer: NodeJS.Timeout | undefined;

  constructor(private readonly requests: readonly Request[]) {}

  /** Answers every request, unless the executor fails. */
  async run(executor: Executor, bundle: Bundle): Promise<Outcome> {
    const { requests } = this;
    const { signal } = this.#control;
    const encodedJobs = requests.flatMap(({ jobs }) => jobs);
    const deadline = Math.max(...requests.map((request) => request.deadline));
    const signals = new Set(requests.map((request) => request.signal));
    for (const one of signals) one.addEventListener('abort', this.#onStop);
    let outcome: Outcome = NOT_STARTED;
    try {
      outcome = await executor.run(bundle, encodedJobs, { signal, deadline, onSlowJob: this.#onSlowJob });
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      clearTimeout(this.#graceTimer);
      for (const one of signals) one.removeEventListener('abort', this.#onStop);
    }
    this.#distribute(outcome);
    return outcome;
  }

  readonly #onSlowJob = (sofar: Results): void => {
    let jobs = 0;
    this.#slowRequest = this.requests.find((request) => (jobs += request.jobs.length) > sofar.results.length);
    this.#distribute(sofar, this.#slowRequest);
    clearTimeout(this.#graceTimer);
    if (this.#slowRequest?.signal.aborted) this.#control.abort();
  };

  /** Ending the batch may end a thread, so it first gets the chance to finish or to say whose job holds it up. */
  readonly #onStop = (): void => {
    const unanswered = this.#slowRequest ? [this.#slowRequest] : this.requests;
    if (unanswered.every(({ signal }) => signal.aborted)) this.#control.abort();
    else if (!this.#slowRequest) this.#graceTimer ??= setTimeout(() => this.#control.abort(), STOP_GRACE_PERIOD);
  };

  #distribute(outcome: Outcome, except?: Request): void {
    if (outcome.kind !== 'done') {
      // A thread reports a failure only for the first job of a batch.
      return this.requests.forEach((one, index) =>
        one.resolve(outcome.kind === 'lost' || index === 0 ? outcome : NOT_STARTED),
      );
    }
    const timeOfEach = outcome.took / Math.max(1, outcome.results.length);
    let at = 0;
    for (const request of this.requests) {
      const results = outcome.results.slice(at, (at += request.jobs.length));
      if (request === except) continue;
      request.resolve({ kind: 'done', results, classes: outcome.classes, took: timeOfEach * results.length });
    }
  }
}
