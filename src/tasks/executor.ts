import type { Encoded, EncodedError } from './encoding.js';

/** Names one version of a task's code. */
export interface BundleVersion {
  /** The task's module. A later version of the same name replaces this one. */
  readonly name: string;
  /** The SHA-256 of the code. */
  readonly hash: string;
  readonly builtAt: number;
}

export interface Bundle extends BundleVersion {
  /** One ES module, with its source map. */
  readonly code: string;
}

/** The results of the first jobs of a batch. A thread hands the rest back when its time slice is over. */
export interface Results {
  readonly kind: 'done';
  readonly results: readonly (Encoded | EncodedError)[];
  /** The classes that the results name. */
  readonly classes: readonly string[];
  /** In milliseconds. */
  readonly took: number;
}

/** What became of a batch. */
export type Outcome =
  | Results
  /** The code or a resource could not be deployed, which fails the task. */
  | { readonly kind: 'failed'; readonly message: string; readonly cause?: EncodedError }
  /** The jobs may have run in part. */
  | { readonly kind: 'lost'; readonly reason: string };

export const NOT_STARTED: Results = { kind: 'done', results: [], classes: [], took: 0 };

/** Gets the results that a batch has so far. The next job is taking long, and those after it will not be started. */
export type OnSlowJob = (sofar: Results) => void;

export interface RunOptions {
  /** Stops the jobs. */
  readonly signal: AbortSignal;
  /** A time of `performance.now()`, at which they stop even if this process has died. */
  readonly deadline: number;
  /** Set for a batch that several tasks share. */
  readonly onSlowJob?: OnSlowJob;
}

/** Where jobs run: on threads of this process, or on the nodes of a grid. */
export interface Executor {
  /** How many jobs can run at once, as last seen. */
  readonly size: number;
  /**
   * Called before each task's `split`, and resolves once there is somewhere to run jobs. A `NoNodeError` means that no
   * node came in time, and a `StorageError` that the server stayed away or refused. Either fails the task.
   */
  ready(): Promise<void>;
  /**
   * Called for each batch, several at once. A job that throws or is lost is an outcome, so a rejection fails the task: it
   * is the signal's reason, an error of `ready`, or a `DeploymentError` for a bundle or a clock that nodes cannot use.
   */
  run(bundle: Bundle, jobs: readonly Encoded[], options: RunOptions): Promise<Outcome>;
  /** Called by `TaskGrid.undeploy`. Running jobs finish first. A rejection means that the nodes may not have been told. */
  undeploy(name: string): Promise<void>;
  /** Called once, after the last task has ended. It ends threads and connections, and does not reject. */
  close(): Promise<void>;
}

/** A batch is sized to take about this many milliseconds, which hides the cost of sending it. */
const BATCH_TIME = 2;
const MAX_JOBS = 500;
const MAX_GROWTH = 8;

export const MAX_BYTES = 2 ** 20;
/** For each thread: one batch runs while the answer to another travels. */
export const BATCHES_IN_FLIGHT = 2;

/** How many jobs to send together, judged by how long the last ones took. */
export function nextBatchSize(size: number, { results, took }: Results): number {
  if (results.length === 0) return size;
  const fitting = Math.floor((results.length * BATCH_TIME) / Math.max(took, 0.001));
  return Math.max(1, Math.min(fitting, MAX_GROWTH * size, MAX_JOBS));
}
