import { hostname } from 'node:os';
import type { Logger } from '../../common/logger.js';
import type { Encoded } from '../encoding.js';
import type { Bundle, Executor, Outcome, RunOptions } from '../executor.js';
import { Deployments } from './deployments.js';

export const nodeName = (): string => `node ${hostname()}:${process.pid}`;

/** Runs jobs on threads of the calling process. */
export class ThreadExecutor implements Executor {
  readonly #deployments: Deployments;

  constructor(
    readonly size: number,
    logger: Logger,
  ) {
    this.#deployments = new Deployments({ node: nodeName(), threads: size, logger });
  }

  async ready(): Promise<void> {}

  run(bundle: Bundle, jobs: readonly Encoded[], { signal, onSlowJob }: RunOptions): Promise<Outcome> {
    return this.#deployments.run(bundle, jobs, signal, onSlowJob);
  }

  undeploy(name: string): Promise<void> {
    return this.#deployments.undeploy(name);
  }

  close(): Promise<void> {
    return this.#deployments.close();
  }
}
