import type { TaskResult } from '../space/api/space-task.js';
import type { BatchMerger } from './batch-merger.js';
import type { TaskModule } from './code/task-module.js';
import { decode, decodeError, encode, type Encoded, isValue } from './encoding.js';
import { DeploymentError, JobLostError } from './errors.js';
import {
  BATCHES_IN_FLIGHT,
  MAX_BYTES,
  nextBatchSize,
  type Bundle,
  type Executor,
  type Results,
  type RunOptions,
} from './executor.js';

export interface CheckedJob {
  readonly job: object;
  readonly instances: readonly object[];
}

interface DispatchOptions extends RunOptions {
  readonly executor: Executor;
  readonly taskModule: TaskModule;
  readonly bundle: Bundle;
  /** Takes the batches, if they may share a message with those of other tasks. */
  readonly merger: BatchMerger | undefined;
  readonly attempts: number;
}

/** Feeds one task's jobs to an executor, a few batches at a time, and gathers one result for each. */
export class Dispatch {
  readonly #results: TaskResult[];
  /** The indexes of the jobs that are yet to be sent, the next one last. */
  readonly #waiting: number[];
  readonly #losses = new Map<number, number>();
  #resolve!: (results: TaskResult[]) => void;
  #reject!: (error: unknown) => void;
  #batchSize = 1;
  #inFlight = 0;
  #failure: { readonly error: unknown } | undefined;

  constructor(
    private readonly jobs: readonly CheckedJob[],
    private readonly options: DispatchOptions,
  ) {
    this.#results = jobs.map(() => ({}) as TaskResult);
    this.#waiting = jobs.map((_, index) => jobs.length - 1 - index);
  }

  run(): Promise<TaskResult[]> {
    return new Promise((resolve, reject) => {
      [this.#resolve, this.#reject] = [resolve, reject];
      this.#fill();
    });
  }

  /** Only a few batches are under way, which leaves other tasks their turn. */
  #fill(): void {
    // A task that has failed lasts until its other jobs have ended, so that its timeout and a stop still reach them.
    if (this.#failure) return this.#inFlight === 0 ? this.#reject(this.#failure.error) : undefined;
    if (this.#waiting.length === 0 && this.#inFlight === 0) return this.#resolve(this.#results);
    const size = Math.max(1, this.options.executor.size);
    while (this.#waiting.length > 0 && this.#inFlight < BATCHES_IN_FLIGHT * size) {
      this.#inFlight++;
      void this.#send(Math.min(this.#batchSize, Math.ceil(this.#waiting.length / size)))
        .catch((error: unknown) => (this.#failure ??= { error }))
        .then(() => {
          this.#inFlight--;
          this.#fill();
        });
    }
  }

  async #send(most: number): Promise<void> {
    const { executor, taskModule, bundle, merger, signal } = this.options;
    signal.throwIfAborted();
    const { indexes, encodedJobs } = this.#nextBatch(most);
    const mayMerge = merger && !this.#losses.has(indexes[0]!);
    const outcome = await (mayMerge
      ? merger.run(encodedJobs, this.options)
      : executor.run(bundle, encodedJobs, this.options));
    if (outcome.kind === 'lost') return this.#lose(indexes, outcome.reason);
    if (outcome.kind === 'failed') {
      throw new DeploymentError(
        outcome.message,
        outcome.cause && { cause: decodeError(outcome.cause, taskModule.classes) },
      );
    }
    if (outcome.classes.length > 0) await taskModule.resolveClasses(outcome.classes);
    this.#accept(indexes, outcome);
    this.#batchSize = nextBatchSize(this.#batchSize, outcome);
  }

  /** A job that has been lost before goes alone, so that it takes no other down with it. */
  #nextBatch(most: number): { indexes: number[]; encodedJobs: Encoded[] } {
    const indexes: number[] = [];
    const encodedJobs: Encoded[] = [];
    for (let bytes = 0; indexes.length < most && bytes < MAX_BYTES;) {
      const wasLost = this.#losses.has(this.#waiting.at(-1)!);
      if (wasLost && indexes.length > 0) break;
      const index = this.#waiting.pop()!;
      const { job, instances } = this.jobs[index]!;
      const encoded = encode(job, instances, this.options.taskModule.classes);
      indexes.push(index);
      encodedJobs.push(encoded);
      bytes += wasLost ? Infinity : encoded.length;
    }
    return { indexes, encodedJobs };
  }

  #accept(indexes: readonly number[], { results }: Results): void {
    const { classes } = this.options.taskModule;
    results.forEach((result, at) => {
      this.#results[indexes[at]!] = isValue(result)
        ? { data: decode(result, classes) }
        : { error: decodeError(result, classes) };
    });
    this.#waiting.push(...indexes.slice(results.length).reverse());
  }

  #lose(indexes: readonly number[], reason: string): void {
    for (const index of indexes.toReversed()) {
      const losses = (this.#losses.get(index) ?? 0) + 1;
      this.#losses.set(index, losses);
      if (losses < this.options.attempts) {
        this.#waiting.push(index);
      } else {
        const { name } = this.jobs[index]!.job.constructor;
        const times = losses === 1 ? 'its one attempt' : `${losses} attempts`;
        this.#results[index] = { error: new JobLostError(`A ${name} was given up after ${times}: ${reason}`) };
      }
    }
  }
}
