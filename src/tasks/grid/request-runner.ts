import { startTimer } from '../../common/timer.js';
import type { Bundle, BundleVersion, Outcome, Results } from '../executor.js';
import { NODE_NAME } from '../threads/deployment.js';
import { ThreadExecutor } from '../threads/thread-executor.js';
import type { GridClient } from './grid-client.js';
import { type BatchRequest, type Messages, type Rejection, VALIDITY } from './protocol.js';
import { ExpiringSet } from './replay-guard.js';

const STOPPED: Outcome = { kind: 'lost', reason: 'its node was stopped' };

/** Runs the requests that a node has admitted, and stops them. */
export class RequestRunner {
  readonly #running = new Map<AbortController, string>();
  readonly #cancelled = new ExpiringSet();

  constructor(
    private readonly grid: GridClient,
    private readonly executor: ThreadExecutor,
  ) {}

  /** Gives `undefined` if the caller no longer waits. */
  async run(request: BatchRequest): Promise<Outcome | Rejection | undefined> {
    if (this.#cancelled.has(request.task)) return undefined;
    const control = new AbortController();
    const stopTimer =
      request.timeLeft === Infinity ? undefined : startTimer(request.timeLeft, () => control.abort(null));
    this.#running.set(control, request.task);
    try {
      return await this.#run(request, control.signal);
    } catch (error) {
      if (!control.signal.aborted) throw error;
      return control.signal.reason === STOPPED ? STOPPED : undefined;
    } finally {
      this.#running.delete(control);
      stopTimer?.();
    }
  }

  /** Does not wait for the server, as a caller notices a reply that is lost. */
  reply(caller: string, reply: Messages['reply']): void {
    this.grid.broker.sendReply(caller, this.grid.signer.sign('reply', reply), VALIDITY).catch(() => {});
  }

  cancel(task: string): void {
    this.#cancelled.add(task);
    for (const [control, owner] of this.#running) if (owner === task) control.abort(null);
  }

  /** Stops every job, for its caller to send to another node. */
  abortAll(): void {
    for (const control of this.#running.keys()) control.abort(STOPPED);
  }

  async #run({ id, caller, release, jobs, isShared }: BatchRequest, signal: AbortSignal): Promise<Outcome | Rejection> {
    const onSlowJob = isShared ? (sofar: Results) => this.reply(caller, { order: id, sofar }) : undefined;
    const run = (code: BundleVersion | Bundle) => this.executor.run(code, jobs, { signal, onSlowJob });
    if (this.executor.has(release)) return run(release);
    const signed = await this.grid.broker.getBundle(release.hash);
    if (!signed) return { kind: 'no-bundle' };
    const bundle = this.grid.signer.verify('bundle', signed);
    if (bundle?.hash === release.hash) return run({ ...release, code: bundle.code });
    await this.grid.broker.deleteBundle(release.hash);
    const message = `The bundle of ${release.name} was refused by ${NODE_NAME}, as it is not signed with the grid's secret`;
    this.grid.servers.warn(message);
    return { kind: 'failed', message };
  }
}
