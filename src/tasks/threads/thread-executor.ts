import type { Logger } from '../../common/logger.js';
import type { Encoded } from '../encoding.js';
import { type Bundle, type BundleVersion, NOT_STARTED, type Outcome, type Executor } from '../executor.js';
import { Deployment, type ThreadRunOptions } from './deployment.js';

/** Beyond this many, the idle ones that were used longest ago are undeployed. */
const MAX_DEPLOYMENTS = 16;
/** How long replaced code that is still in use waits for its next job, in milliseconds. */
const REPLACED_IDLE_TIME = 2000;

interface Entry {
  readonly name: string;
  readonly hash: string;
  readonly deployment: Deployment;
  /** Resolves when the code that it replaces has let go of its resources. */
  readonly cleared: Promise<unknown>;
  builtAt: number;
  readonly running: Set<Promise<unknown>>;
  timer?: NodeJS.Timeout;
}

/** Runs jobs on threads of this process. It keeps the code that is deployed, and decides when each piece of it goes. */
export class ThreadExecutor implements Executor {
  /** By hash, the most recently used last. */
  readonly #entries = new Map<string, Entry>();
  readonly #endings = new Set<Promise<void>>();
  #closed = false;

  constructor(
    readonly size: number,
    private readonly logger: Logger,
  ) {}

  async ready(): Promise<void> {}

  has({ hash }: BundleVersion): boolean {
    return this.#entries.has(hash);
  }

  /** A version that is not deployed yet has to come with its code. */
  async run(version: BundleVersion | Bundle, jobs: readonly Encoded[], options: ThreadRunOptions): Promise<Outcome> {
    if (this.#closed) return NOT_STARTED;
    const entry = this.#entries.get(version.hash) ?? this.#deploy(version as Bundle);
    entry.builtAt = Math.max(entry.builtAt, version.builtAt);
    this.#entries.delete(entry.hash);
    this.#entries.set(entry.hash, entry);
    const outcome = entry.cleared.then(() => entry.deployment.run(jobs, options));
    entry.running.add(outcome);
    try {
      return await outcome;
    } finally {
      entry.running.delete(outcome);
      if (this.#entries.size > 1) this.#watchReplaced(entry);
    }
  }

  async undeploy(name: string): Promise<void> {
    await Promise.all(this.#named(name).map((entry) => this.#end(entry)));
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const entry of this.#entries.values()) void this.#end(entry);
    await Promise.all(this.#endings);
  }

  #deploy(bundle: Bundle): Entry {
    const { name, hash, builtAt } = bundle;
    const idle = [...this.#entries.values()].filter(({ running }) => running.size === 0);
    const replaced = idle.filter((other) => other.name === name && other.builtAt <= builtAt);
    const surplus = idle.slice(0, Math.max(0, this.#entries.size - replaced.length + 1 - MAX_DEPLOYMENTS));
    const cleared = Promise.all([...new Set([...replaced, ...surplus])].map((entry) => this.#end(entry)));
    return {
      name,
      hash,
      builtAt,
      cleared,
      deployment: new Deployment(bundle, this.size, this.logger),
      running: new Set(),
    };
  }

  /** Old code and new may both have callers for a while, and neither must evict the other at each job. */
  #watchReplaced(used: Entry): void {
    const versions = this.#named(used.name);
    const isObsolete = (entry: Entry): boolean =>
      entry.running.size === 0 && this.#named(entry.name).some(({ builtAt }) => builtAt > entry.builtAt);
    for (const entry of versions.filter((version) => (version === used || !version.timer) && isObsolete(version))) {
      clearTimeout(entry.timer);
      entry.timer = setTimeout(() => {
        entry.timer = undefined;
        if (isObsolete(entry)) void this.#end(entry);
      }, REPLACED_IDLE_TIME).unref();
    }
  }

  #named(name: string): Entry[] {
    return [...this.#entries.values()].filter((entry) => entry.name === name);
  }

  #end(entry: Entry): Promise<void> {
    this.#entries.delete(entry.hash);
    clearTimeout(entry.timer);
    const ending: Promise<void> = Promise.allSettled(entry.running)
      .then(() => entry.deployment.end())
      .finally(() => this.#endings.delete(ending));
    this.#endings.add(ending);
    return ending;
  }
}
