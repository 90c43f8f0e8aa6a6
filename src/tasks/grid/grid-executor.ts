import { settlesWithin } from '../../common/timeout.js';
import type { Encoded } from '../encoding.js';
import { DeploymentError } from '../errors.js';
import type { Bundle, Executor, Outcome, RunOptions } from '../executor.js';
import { CLOSE_TIMEOUT, connectToGrid, type GridClient, type GridOptions, newId } from './grid-client.js';
import { NodeList } from './node-list.js';
import { PendingRequests } from './pending-requests.js';
import { type Instruction, VALIDITY } from './protocol.js';

/** How long the server keeps a bundle, in milliseconds. A caller sends it again if it is needed later. */
const BUNDLE_TTL = 24 * 3600_000;

/** Runs jobs on the nodes of a grid. */
export class GridExecutor implements Executor {
  readonly #nodes: NodeList;
  readonly #requests: PendingRequests;
  readonly #stored = new WeakMap<Bundle, Promise<void>>();
  /** A signal stands for the task, or the shared batch, that it stops. */
  readonly #tasks = new WeakMap<AbortSignal, string>();

  private constructor(
    private readonly grid: GridClient,
    nodeTimeout: number,
  ) {
    this.#nodes = new NodeList(grid, nodeTimeout);
    this.#requests = new PendingRequests(grid, this.#nodes);
  }

  static async connect(options: GridOptions, nodeTimeout: number): Promise<GridExecutor> {
    return new GridExecutor(await connectToGrid(options), nodeTimeout);
  }

  get size(): number {
    return this.#nodes.size;
  }

  ready(): Promise<void> {
    return this.#nodes.ready();
  }

  async run(bundle: Bundle, jobs: readonly Encoded[], options: RunOptions): Promise<Outcome> {
    const { signal, deadline, onSlowJob } = options;
    const task = this.#tasks.get(signal) ?? this.#register(signal);
    const { name, hash, builtAt } = bundle;
    for (let bundleMisses = 0; ;) {
      // The request follows the bundle without waiting: a node that comes too early says so.
      const stored = this.#stored.get(bundle) ?? this.#store(bundle);
      const start = performance.now();
      const request = {
        task,
        timeLeft: deadline - start,
        release: { name, hash, builtAt },
        jobs,
        isShared: !!onSlowJob,
      };
      const outcome = await this.#requests.send(request, options);
      switch (outcome.kind) {
        case 'unaddressed':
          break;
        case 'outdated':
          if (performance.now() - start > VALIDITY / 2) break;
          throw new DeploymentError(`The clock of a node on ${this.grid.label} is far from this one. Set both right.`);
        case 'no-bundle':
          await stored;
          if (++bundleMisses > 3) throw new DeploymentError(`${name} does not stay on ${this.grid.label}`);
          await (this.#stored.get(bundle) === stored ? this.#store(bundle) : this.#stored.get(bundle));
          break;
        default:
          return outcome;
      }
    }
  }

  async undeploy(name: string): Promise<void> {
    const posted = this.#nodes.refresh().then(() => this.#post({ undeploy: name }));
    if (await settlesWithin(this.grid.servers.address.timeout, posted)) return posted;
    throw this.grid.servers.explain(new Error('it does not answer'));
  }

  async close(): Promise<void> {
    this.#nodes.close();
    this.#requests.close();
    // The answer comes after those to any last cancellations.
    await settlesWithin(CLOSE_TIMEOUT, this.grid.broker.ping());
    this.grid.broker.close();
  }

  #register(signal: AbortSignal): string {
    const task = newId();
    this.#tasks.set(signal, task);
    signal.addEventListener('abort', () => void this.#post({ cancel: task }).catch(() => {}));
    return task;
  }

  #store(bundle: Bundle): Promise<void> {
    const { hash, code } = bundle;
    const contents = (): Buffer => this.grid.signer.sign('bundle', { hash, code });
    const stored = this.grid.broker.putBundle(hash, contents, BUNDLE_TTL).catch((error: unknown) => {
      this.#stored.delete(bundle);
      throw this.grid.servers.explain(error);
    });
    stored.catch(() => {});
    this.#stored.set(bundle, stored);
    return stored;
  }

  #post(instruction: Instruction): Promise<void> {
    const notice = { ...instruction, id: newId(), sentAt: Date.now(), nodes: this.#nodes.ids };
    return this.grid.broker.addNotice(this.grid.signer.sign('notice', notice), 2 * VALIDITY);
  }
}
