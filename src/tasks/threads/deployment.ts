import { hostname } from 'node:os';
import { Piscina } from 'piscina';
import { messageOf } from '../../common/errors.js';
import type { Logger } from '../../common/logger.js';
import type { Encoded } from '../encoding.js';
import type { Bundle, Outcome, RunOptions } from '../executor.js';
import { SECRET_VARIABLE } from '../grid/secret.js';
import { watchProgress } from './progress.js';
import type { Batch, ThreadData } from './thread.js';

/** How long resources may take to end, in milliseconds. */
const UNDEPLOY_TIMEOUT = 10_000;

/** What messages call this process. */
export const NODE_NAME = `node ${hostname()}:${process.pid}`;

export type ThreadRunOptions = Omit<RunOptions, 'deadline'>;

/** One bundle on threads of its own. A module cannot be unloaded, so its memory is freed by ending them. */
export class Deployment {
  readonly #pool: Piscina;
  readonly #label: string;

  constructor(
    { name, hash, code }: Bundle,
    threads: number,
    private readonly logger: Logger,
  ) {
    this.#label = `${name} (${hash.slice(0, 12)})`;
    const { [SECRET_VARIABLE]: _, ...env } = process.env as Record<string, string>;
    this.#pool = new Piscina({
      filename: new URL('thread.js', import.meta.url).href,
      name: 'run',
      workerData: { code, name, node: NODE_NAME } satisfies ThreadData,
      env,
      execArgv: [],
      minThreads: 0,
      maxThreads: threads,
      idleTimeout: Infinity,
      stricterFIFO: true,
      recordTiming: false,
      // A thread that waits on an atomic serves neither the timers nor the sockets of its resources.
      atomics: 'disabled',
    });
    this.#pool.on('error', (error) => this.#log('error', `A thread of ${this.#label} died: ${messageOf(error)}`));
    this.#log('info', `Deployed ${this.#label}`);
  }

  /** Aborting ends the thread, which is the only way to stop a job that spins. */
  async run(jobs: readonly Encoded[], { signal, onSlowJob }: ThreadRunOptions): Promise<Outcome> {
    const watch = onSlowJob && watchProgress(onSlowJob);
    const batch: Batch = { jobs, progress: watch?.port };
    try {
      return (await this.#pool.run(batch, { signal, transferList: watch && [watch.port] })) as Outcome;
    } catch (error) {
      signal.throwIfAborted();
      return { kind: 'lost', reason: `its thread on ${NODE_NAME} died: ${messageOf(error)}` };
    } finally {
      watch?.stop();
    }
  }

  /** Call it with no job running: each idle thread then gets one of the calls. */
  async end(): Promise<void> {
    const options = { name: 'undeploy', signal: AbortSignal.timeout(UNDEPLOY_TIMEOUT) };
    const ends = this.#pool.threads.map(() =>
      (this.#pool.run(undefined, options) as Promise<string[]>).catch((error: unknown) => [
        options.signal.aborted ? `it took more than ${UNDEPLOY_TIMEOUT} ms` : messageOf(error),
      ]),
    );
    for (const failure of (await Promise.all(ends)).flat()) {
      this.#log('error', `@OnUndeployed failed in ${this.#label}: ${failure}`);
    }
    await this.#pool.destroy();
    this.#log('info', `Undeployed ${this.#label}`);
  }

  #log(level: 'info' | 'error', message: string): void {
    this.logger[level]({ deployment: this.#label }, message);
  }
}
