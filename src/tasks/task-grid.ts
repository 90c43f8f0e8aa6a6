import { setMaxListeners } from 'node:events';
import { realpathSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { getOrAdd } from '../common/collections.js';
import { option, type OptionsOf, readOptions } from '../common/declaration.js';
import type { Class } from '../common/decorators.js';
import { SpaceUnitError } from '../common/errors.js';
import { defaultLogger } from '../common/logger.js';
import { checkInstalled } from '../common/optional-packages.js';
import { checkOptionNames, duration, OptionError } from '../common/options.js';
import { startTimer } from '../common/timer.js';
import { parseAddress } from '../connectors/valkey/address.js';
import { BatchMerger } from './batch-merger.js';
import type { Compile } from './code/sources.js';
import type { TaskModules } from './code/task-module.js';
import { Dispatch } from './dispatch.js';
import { TaskTimeoutError } from './errors.js';
import type { Bundle, Executor } from './executor.js';
import { DEFAULT_NAME, readSecret, SECRET_OPTIONS } from './grid/secret.js';
import { checkJobs, classesIn, instantiate } from './jobs.js';
import type { GridJob, GridTask, InferredTask, TaskArguments, TaskOptions } from './task.js';

export const TASK_GRID_OPTIONS = {
  /** The URL of the Valkey or Redis on which nodes wait. Without one, jobs run on threads of this process. */
  grid: option.text().suppliedByUnit(),
  /** Keeps task grids on one server apart. Nodes are started with the same name. */
  name: option.text().default(DEFAULT_NAME),
  /** How many threads run a task's jobs when there is no grid. By default, one for each core. */
  threads: option.integer({ min: 1 }),
  /** How often a job is started before the death of its thread or node becomes its result. */
  attempts: option.integer({ min: 1 }).default(3),
  /** How many milliseconds a task waits while no node is running. */
  nodeTimeout: option.milliseconds().default(5000),
  /** How many milliseconds a stop waits for running tasks. */
  shutdownTimeout: option.milliseconds().default(10_000),
  ...SECRET_OPTIONS,
  logger: option.logger(),
};

export interface TaskGridOptions extends OptionsOf<typeof TASK_GRID_OPTIONS & typeof SECRET_OPTIONS> {
  /** @internal The folder from which modules are named. */
  readonly root?: string;
  /** @internal Loads the compiler with which the caller's own classes were loaded. */
  readonly compiler?: () => Promise<Compile>;
}

interface Runtime {
  readonly executor: Executor;
  readonly modules: TaskModules;
}

/** Splits tasks into jobs, runs those on threads or on bare nodes, and reduces their results. */
export class TaskGrid {
  readonly #attempts: number;
  readonly #shutdownTimeout: number;
  readonly #createRuntime: () => Promise<Runtime>;
  /** The outcome of each running task, and the way to end it. */
  readonly #running = new Map<Promise<unknown>, (reason: unknown) => void>();
  /** Serves all tasks that have neither a timeout nor a signal. */
  readonly #stop = newControl();
  /** A batch lasts as long as any of its tasks may, so those with a timeout keep to themselves. */
  readonly #mergers = { timed: new WeakMap<Bundle, BatchMerger>(), untimed: new WeakMap<Bundle, BatchMerger>() };
  #runtime: Promise<Runtime> | undefined;
  #closing: Promise<void> | undefined;

  /** Starts nothing: threads and connections come with the first task. */
  constructor(options: TaskGridOptions = {}) {
    const settings = readOptions(TASK_GRID_OPTIONS, options, ['root', 'compiler']);
    const { grid, name, nodeTimeout, threads = availableParallelism(), logger = defaultLogger() } = settings;
    const { root = process.cwd(), compiler } = options;
    const remote = grid === undefined ? undefined : { address: parseAddress(grid), secret: readSecret(settings) };
    checkInstalled('A task grid', remote ? ['esbuild', 'ioredis', 'bullmq'] : ['esbuild', 'piscina']);
    this.#attempts = settings.attempts;
    this.#shutdownTimeout = settings.shutdownTimeout;
    this.#createRuntime = async () => {
      const { TaskModules } = await import('./code/task-module.js');
      const modules = new TaskModules({ root: realpathSync(root), compile: await compiler?.() });
      if (!remote) {
        const { ThreadExecutor } = await import('./threads/thread-executor.js');
        return { modules, executor: new ThreadExecutor(threads, logger) };
      }
      const { GridExecutor } = await import('./grid/grid-executor.js');
      return { modules, executor: await GridExecutor.connect({ ...remote, name, logger }, nodeTimeout) };
    };
  }

  /** Runs a task, given as its class or as an instance, and resolves to what its `reduce` returns. */
  execute<Payload, Job extends GridJob, Result>(
    task: (new () => InferredTask<Payload, Job, Result>) | InferredTask<Payload, Job, Result>,
    ...rest: TaskArguments<NoInfer<Payload>>
  ): Promise<Awaited<Result>>;
  async execute(task: (new () => GridTask) | GridTask, payload?: unknown, options: TaskOptions = {}): Promise<unknown> {
    checkOptionNames(options, ['timeout', 'signal']);
    const { signal, timeout = Infinity } = options;
    if (duration('timeout', timeout) === 0) throw new OptionError('timeout', 'must be above 0');
    signal?.throwIfAborted();
    this.#assertOpen();
    const instance = instantiate(task);

    const control = signal || timeout < Infinity ? newControl() : this.#stop;
    let end!: (reason: unknown) => void;
    const outcome = new Promise((resolve, reject) => {
      end = (reason) => {
        reject(reason as Error);
        control.abort(reason);
      };
      this.#run(instance, payload, control.signal, performance.now() + timeout).then(resolve, reject);
    });
    const passOn = (): void => end(signal!.reason);
    const expire = (): void =>
      end(new TaskTimeoutError(`${instance.constructor.name} did not finish within ${timeout} ms`));
    const stopTimer = timeout === Infinity ? undefined : startTimer(timeout, expire);
    signal?.addEventListener('abort', passOn);
    this.#running.set(outcome, end);
    try {
      return await outcome;
    } finally {
      this.#running.delete(outcome);
      stopTimer?.();
      signal?.removeEventListener('abort', passOn);
    }
  }

  /** Ends the deployment of a task's module, and its resources, once its running jobs have finished. */
  async undeploy(task: Class): Promise<void> {
    this.#assertOpen();
    const { executor, modules } = await this.#open();
    await executor.undeploy(modules.forget(task));
  }

  /** Lets running tasks finish, for `shutdownTimeout` at most, and then ends all threads and connections. */
  destroy(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #run(task: GridTask, payload: unknown, signal: AbortSignal, deadline: number): Promise<unknown> {
    const { executor, modules } = await this.#open();
    await executor.ready();
    signal.throwIfAborted();
    const jobs = checkJobs(await task.split(executor.size, payload), task);
    if (jobs.length === 0) return task.reduce([]);
    const taskModule = modules.of(task.constructor as Class);
    const bundle = await taskModule.bundleWith(classesIn(jobs));
    // With one attempt, a job that kills its thread would take those of other tasks with it for good.
    const merger = this.#attempts > 1 ? this.#mergerFor(bundle, executor, deadline) : undefined;
    const options = { executor, taskModule, bundle, merger, attempts: this.#attempts, signal, deadline };
    const results = await new Dispatch(jobs, options).run();
    signal.throwIfAborted();
    return task.reduce(results);
  }

  #mergerFor(bundle: Bundle, executor: Executor, deadline: number): BatchMerger {
    const mergers = this.#mergers[deadline === Infinity ? 'untimed' : 'timed'];
    return getOrAdd(mergers, bundle, () => new BatchMerger(executor, bundle));
  }

  #open(): Promise<Runtime> {
    return (this.#runtime ??= this.#createRuntime().catch((error: unknown) => {
      this.#runtime = undefined;
      throw error;
    }));
  }

  #assertOpen(): void {
    if (this.#closing) throw new SpaceUnitError('The task grid has been stopped');
  }

  async #close(): Promise<void> {
    const stopTimer = startTimer(this.#shutdownTimeout, () => {
      const reason = new SpaceUnitError('The task grid was stopped before the task had finished');
      for (const end of this.#running.values()) end(reason);
    });
    await Promise.allSettled(this.#running.keys());
    stopTimer();
    await (await this.#runtime?.catch(() => undefined))?.executor.close();
  }
}

function newControl(): AbortController {
  const control = new AbortController();
  setMaxListeners(0, control.signal);
  return control;
}
