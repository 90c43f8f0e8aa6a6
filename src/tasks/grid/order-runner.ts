import { startTimer } from '../../common/timer.js';
import type { Answer, Bundle, Done, Release } from '../executor.js';
import type { Deployments } from '../threads/deployments.js';
import { Recent } from './admission.js';
import type { Board } from './board.js';
import type { Objection, Order } from './protocol.js';

const STOPPED: Answer = { kind: 'lost', reason: 'its node was stopped' };

/** Runs the orders that a node has admitted, and stops them. */
export class OrderRunner {
  readonly #running = new Map<AbortController, string>();
  readonly #cancelled = new Recent();

  constructor(
    private readonly board: Board,
    private readonly deployments: Deployments,
    private readonly node: string,
  ) {}

  /** Gives `undefined` if the caller no longer waits. */
  async run(order: Order): Promise<Answer | Objection | undefined> {
    if (this.#cancelled.has(order.task)) return undefined;
    const control = new AbortController();
    const stopTimer = order.timeLeft === Infinity ? undefined : startTimer(order.timeLeft, () => control.abort(null));
    this.#running.set(control, order.task);
    try {
      return await this.#run(order, control.signal);
    } catch (error) {
      if (!control.signal.aborted) throw error;
      return control.signal.reason === STOPPED ? STOPPED : undefined;
    } finally {
      this.#running.delete(control);
      stopTimer?.();
    }
  }

  cancel(task: string): void {
    this.#cancelled.add(task);
    for (const [control, owner] of this.#running) if (owner === task) control.abort(null);
  }

  /** Stops every job, for its caller to send to another node. */
  handBack(): void {
    for (const control of this.#running.keys()) control.abort(STOPPED);
  }

  async #run({ id, caller, release, jobs, isShared }: Order, signal: AbortSignal): Promise<Answer | Objection> {
    const tell = (sofar: Done): void => void this.board.reply(caller, { order: id, sofar }).catch(() => {});
    const run = (code: Release | Bundle) => this.deployments.run(code, jobs, signal, isShared ? tell : undefined);
    if (this.deployments.has(release)) return run(release);
    const fetched = await this.board.fetch(release.hash);
    if (fetched === 'missing') return { kind: 'no-bundle' };
    if (fetched !== 'forged') return run({ ...release, code: fetched.code });
    const message = `The bundle of ${release.name} was refused by ${this.node}, as it is not signed with the grid's secret`;
    this.board.servers.warn(message);
    return { kind: 'failed', message };
  }
}
