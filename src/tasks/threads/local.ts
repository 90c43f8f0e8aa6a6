import { hostname } from 'node:os';
import type { Logger } from '../../common/logger.js';
import type { Answer, Bundle, Executor, Oversight } from '../executor.js';
import type { Parcel } from '../parcel.js';
import { Deployments } from './deployments.js';

export const nodeName = (): string => `node ${hostname()}:${process.pid}`;

/** Runs jobs on threads of the calling process. */
export class Local implements Executor {
  readonly #deployments: Deployments;

  constructor(
    readonly size: number,
    logger: Logger,
  ) {
    this.#deployments = new Deployments({ node: nodeName(), threads: size, logger });
  }

  async ready(): Promise<void> {}

  run(bundle: Bundle, jobs: readonly Parcel[], { signal, onHeldUp }: Oversight): Promise<Answer> {
    return this.#deployments.run(bundle, jobs, signal, onHeldUp);
  }

  undeploy(name: string): Promise<void> {
    return this.#deployments.undeploy(name);
  }

  close(): Promise<void> {
    return this.#deployments.close();
  }
}
