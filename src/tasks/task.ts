import type { TaskResult } from '../space/space-task.js';

/** A piece of work. Its fields travel to a node, where `execute` runs. */
export interface GridJob<Data = unknown> {
  execute(): Data | Promise<Data>;
}

/** Both methods run in the calling process, on one instance. */
export interface GridTask<Payload = unknown, Result = unknown, Data = unknown> {
  /** `gridSize` is how many jobs can run at once. */
  split(gridSize: number, payload: Payload): Iterable<GridJob<Data>> | Promise<Iterable<GridJob<Data>>>;
  /** Gets one result for each job, in the order of the jobs. */
  reduce(results: TaskResult<Data>[]): Result | Promise<Result>;
}

export interface TaskOptions {
  /** How long the task may take, in milliseconds. No limit by default. */
  readonly timeout?: number;
  /** Stops the jobs. The task then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
}
