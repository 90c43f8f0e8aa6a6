import type { TaskResult } from '../space/api/space-task.js';

/** A piece of work. Its fields travel to a thread, here or on a node. */
export interface GridJob<Data = unknown> {
  /** Called on that thread, and again if the thread or its node dies. What it throws is the job's result. */
  execute(): Data | Promise<Data>;
}

/** `TaskGrid.execute` calls both methods in the calling process, on one instance, and rejects with what either throws. */
export interface GridTask<Payload = unknown, Result = unknown, Data = unknown> {
  /** Called first. `gridSize` is how many jobs can run at once. */
  split(gridSize: number, payload: Payload): Iterable<GridJob<Data>> | Promise<Iterable<GridJob<Data>>>;
  /** Called once all jobs have ended, with one result for each, in the order of the jobs. */
  reduce(results: TaskResult<Data>[]): Result | Promise<Result>;
}

/** A task as `execute` infers it. Its methods are typed as properties, whose parameters the compiler checks strictly. */
export interface InferredTask<Payload, Job extends GridJob, Result> {
  readonly split: (gridSize: number, payload: Payload) => Iterable<Job> | Promise<Iterable<Job>>;
  readonly reduce: (results: TaskResult<Awaited<ReturnType<Job['execute']>>>[]) => Result;
}

/** The payload may be left out only if `split` can do without it. */
export type TaskArguments<Payload> = undefined extends Payload
  ? [payload?: Payload, options?: TaskOptions]
  : [payload: Payload, options?: TaskOptions];

export interface TaskOptions {
  /** How long the task may take, in milliseconds. No limit by default. */
  readonly timeout?: number;
  /** Stops the jobs. The task then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
}
