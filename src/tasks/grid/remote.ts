import { DeploymentError } from '../errors.js';
import type { Answer, Bundle, Executor, Oversight } from '../executor.js';
import type { Parcel } from '../parcel.js';
import { atMost } from './at-most.js';
import { Board, type BoardOptions, newId } from './board.js';
import { Orders } from './orders.js';
import { type Instruction, VALIDITY } from './protocol.js';
import { Roster } from './roster.js';

/** How long a stop waits for a server that does not answer, in milliseconds. */
const FAREWELL = 2000;

/** Runs jobs on the nodes of a grid. */
export class Remote implements Executor {
  readonly #roster: Roster;
  readonly #orders: Orders;
  readonly #stored = new WeakMap<Bundle, Promise<void>>();
  /** A signal stands for the task, or the shared batch, that it stops. */
  readonly #tasks = new WeakMap<AbortSignal, string>();

  private constructor(
    private readonly board: Board,
    nodeTimeout: number,
  ) {
    this.#roster = new Roster(board, nodeTimeout);
    this.#orders = new Orders(board, this.#roster);
  }

  static async connect(options: BoardOptions, nodeTimeout: number): Promise<Remote> {
    return new Remote(await Board.open(options), nodeTimeout);
  }

  get size(): number {
    return this.#roster.size;
  }

  ready(): Promise<void> {
    return this.#roster.ready();
  }

  async run(bundle: Bundle, jobs: readonly Parcel[], oversight: Oversight): Promise<Answer> {
    const { signal, deadline, onHeldUp } = oversight;
    const task = this.#tasks.get(signal) ?? this.#register(signal);
    const { name, hash, builtAt } = bundle;
    for (let bundleMisses = 0; ;) {
      // The order follows the bundle without waiting: a node that comes too early says so.
      const stored = this.#stored.get(bundle) ?? this.#store(bundle);
      const start = performance.now();
      const order = { task, timeLeft: deadline - start, release: { name, hash, builtAt }, jobs, isShared: !!onHeldUp };
      const answer = await this.#orders.place(order, oversight);
      switch (answer.kind) {
        case 'unaddressed':
          break;
        case 'outdated':
          if (performance.now() - start > VALIDITY / 2) break;
          throw new DeploymentError(`The clock of a node on ${this.board.label} is far from this one. Set both right.`);
        case 'no-bundle':
          await stored;
          if (++bundleMisses > 3) throw new DeploymentError(`${name} does not stay on ${this.board.label}`);
          await (this.#stored.get(bundle) === stored ? this.#store(bundle) : this.#stored.get(bundle));
          break;
        default:
          return answer;
      }
    }
  }

  async undeploy(name: string): Promise<void> {
    const posted = this.#roster.look().then(() => this.#post({ undeploy: name }));
    if (await atMost(this.board.servers.address.timeout, posted)) return posted;
    throw this.board.servers.explain(new Error('it does not answer'));
  }

  async close(): Promise<void> {
    this.#roster.close();
    // The answer comes after those to any last cancellations.
    await atMost(
      FAREWELL,
      this.#orders.close().then(() => this.board.client.ping()),
    );
    this.board.close();
  }

  #register(signal: AbortSignal): string {
    const task = newId();
    this.#tasks.set(signal, task);
    signal.addEventListener('abort', () => void this.#post({ cancel: task }).catch(() => {}));
    return task;
  }

  #store(bundle: Bundle): Promise<void> {
    const stored = this.board.store(bundle).catch((error: unknown) => {
      this.#stored.delete(bundle);
      throw this.board.servers.explain(error);
    });
    stored.catch(() => {});
    this.#stored.set(bundle, stored);
    return stored;
  }

  #post(instruction: Instruction): Promise<void> {
    return this.board.post({ ...instruction, id: newId(), sentAt: Date.now(), nodes: this.#roster.ids });
  }
}
