import type { TaskResult } from '../space/space-task.js';
import { BATCHES_UNDER_WAY, MOST_BYTES, nextBatchSize } from './batch-size.js';
import type { Edition } from './code/edition.js';
import { DeploymentError, JobLostError } from './errors.js';
import type { Bundle, Done, Executor, Oversight } from './executor.js';
import type { Merger } from './merger.js';
import { isParcel, pack, type Parcel, unpack, unpackError } from './parcel.js';

export interface SurveyedJob {
  readonly job: object;
  readonly instances: readonly object[];
}

interface Terms extends Oversight {
  readonly executor: Executor;
  readonly edition: Edition;
  readonly bundle: Bundle;
  /** Takes the batches, if they may share a message with those of other tasks. */
  readonly merger: Merger | undefined;
  readonly attempts: number;
}

/** Feeds one task's jobs to an executor, a few batches at a time, and gathers one result for each. */
export class Dispatch {
  readonly #results: TaskResult[];
  /** The places of the jobs that are yet to be sent, the next one last. */
  readonly #waiting: number[];
  readonly #losses = new Map<number, number>();
  readonly #outcome: Promise<TaskResult[]>;
  #resolve!: (results: TaskResult[]) => void;
  #reject!: (error: unknown) => void;
  #batchSize = 1;
  #inFlight = 0;
  #failure: { readonly error: unknown } | undefined;

  constructor(
    private readonly jobs: readonly SurveyedJob[],
    private readonly terms: Terms,
  ) {
    this.#results = jobs.map(() => ({}) as TaskResult);
    this.#waiting = jobs.map((_, place) => jobs.length - 1 - place);
    this.#outcome = new Promise((resolve, reject) => ([this.#resolve, this.#reject] = [resolve, reject]));
  }

  run(): Promise<TaskResult[]> {
    this.#fill();
    return this.#outcome;
  }

  /** Only a few batches are under way, which leaves other tasks their turn. */
  #fill(): void {
    // A task that has failed lasts until its other jobs have ended, so that its timeout and a stop still reach them.
    if (this.#failure) return this.#inFlight === 0 ? this.#reject(this.#failure.error) : undefined;
    if (this.#waiting.length === 0 && this.#inFlight === 0) return this.#resolve(this.#results);
    const size = Math.max(1, this.terms.executor.size);
    while (this.#waiting.length > 0 && this.#inFlight < BATCHES_UNDER_WAY * size) {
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
    const { executor, edition, bundle, merger, signal } = this.terms;
    signal.throwIfAborted();
    const { places, parcels } = this.#nextBatch(most);
    const mayMerge = merger && !this.#losses.has(places[0]!);
    const answer = await (mayMerge ? merger.run(parcels, this.terms) : executor.run(bundle, parcels, this.terms));
    if (answer.kind === 'lost') return this.#lose(places, answer.reason);
    if (answer.kind === 'failed') {
      throw new DeploymentError(answer.message, answer.cause && { cause: unpackError(answer.cause, edition.classes) });
    }
    if (answer.classes.length > 0) await edition.learn(answer.classes);
    this.#accept(places, answer);
    this.#batchSize = nextBatchSize(this.#batchSize, answer);
  }

  /** A job that has been lost before goes alone, so that it takes no other down with it. */
  #nextBatch(most: number): { places: number[]; parcels: Parcel[] } {
    const places: number[] = [];
    const parcels: Parcel[] = [];
    for (let bytes = 0; places.length < most && bytes < MOST_BYTES;) {
      const isSuspect = this.#losses.has(this.#waiting.at(-1)!);
      if (isSuspect && places.length > 0) break;
      const place = this.#waiting.pop()!;
      const { job, instances } = this.jobs[place]!;
      const parcel = pack(job, instances, this.terms.edition.classes);
      places.push(place);
      parcels.push(parcel);
      bytes += isSuspect ? Infinity : parcel.length;
    }
    return { places, parcels };
  }

  #accept(places: readonly number[], { results }: Done): void {
    const { classes } = this.terms.edition;
    results.forEach((result, index) => {
      this.#results[places[index]!] = isParcel(result)
        ? { data: unpack(result, classes) }
        : { error: unpackError(result, classes) };
    });
    this.#waiting.push(...places.slice(results.length).reverse());
  }

  #lose(places: readonly number[], reason: string): void {
    for (const place of places.toReversed()) {
      const losses = (this.#losses.get(place) ?? 0) + 1;
      this.#losses.set(place, losses);
      if (losses < this.terms.attempts) {
        this.#waiting.push(place);
      } else {
        const { name } = this.jobs[place]!.job.constructor;
        const times = losses === 1 ? 'its one attempt' : `${losses} attempts`;
        this.#results[place] = { error: new JobLostError(`A ${name} was given up after ${times}: ${reason}`) };
      }
    }
  }
}
