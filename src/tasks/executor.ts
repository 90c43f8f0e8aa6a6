import type { PackedError, Parcel } from './parcel.js';

/** Names one version of a task's code. */
export interface Release {
  /** The task's module. A later release of the same name replaces this one. */
  readonly name: string;
  /** The SHA-256 of the code. */
  readonly hash: string;
  readonly builtAt: number;
}

export interface Bundle extends Release {
  /** One ES module, with its source map. */
  readonly code: string;
}

/** The results of the first jobs of a batch. A thread hands the rest back once it has had its turn. */
export interface Done {
  readonly kind: 'done';
  readonly results: readonly (Parcel | PackedError)[];
  /** The classes that the results name. */
  readonly classes: readonly string[];
  /** In milliseconds. */
  readonly took: number;
}

export type Answer =
  | Done
  /** The code or a resource could not be deployed, which fails the task. */
  | { readonly kind: 'failed'; readonly message: string; readonly cause?: PackedError }
  /** The jobs may have run in part. */
  | { readonly kind: 'lost'; readonly reason: string };

export const NOT_STARTED: Done = { kind: 'done', results: [], classes: [], took: 0 };

/** Gets the results that a batch has so far. The next job is taking long, and those after it will not be started. */
export type OnHeldUp = (sofar: Done) => void;

export interface Oversight {
  /** Stops the jobs. */
  readonly signal: AbortSignal;
  /** A time of `performance.now()`, at which they stop even if this process has died. */
  readonly deadline: number;
  readonly onHeldUp?: OnHeldUp;
}

/** Where jobs run: on threads of this process, or on the nodes of a grid. */
export interface Executor {
  /** How many jobs can run at once, as last seen. */
  readonly size: number;
  /** Resolves once there is somewhere to run jobs. */
  ready(): Promise<void>;
  run(bundle: Bundle, jobs: readonly Parcel[], oversight: Oversight): Promise<Answer>;
  undeploy(name: string): Promise<void>;
  close(): Promise<void>;
}
