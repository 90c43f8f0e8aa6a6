import { sum } from '../common/collections.js';
import { messageOf, SpaceUnitError } from '../common/errors.js';
import type { Coroutine } from './coroutine.js';
import { nameOf, type BeanDefinition, failureOf } from './definition.js';

/** Also keeps a bean that has a `then` method from being taken for a promise. */
export interface LiveBean {
  readonly definition: BeanDefinition;
  /** What was created. Lifecycle hooks run on this. */
  readonly instance: unknown;
  /** What others receive: the instance, unless a post-processor has replaced it. */
  bean: unknown;
  /** Set once a singleton is activated: its identifier in inversify. */
  binding?: symbol;
}

/** A bean that can have work left, with the `idle` and `activity` of its Lifecycle. */
export interface WorkingBean {
  readonly name: string;
  readonly instance: unknown;
  idle(): Promise<void>;
  activity(): number;
}

/** The beans that are initialised, in the order they became so, and the phases that they pass through together. */
export class LiveBeans {
  readonly singletons: LiveBean[] = [];
  readonly #waiting: LiveBean[] = [];
  readonly #started = new WeakSet<LiveBean>();
  readonly #failures: { name: string; error: unknown }[] = [];
  #running = false;

  /** Starts a bean with the rest, or at once if they are running. */
  *startWhenRunning(live: LiveBean): Coroutine<void> {
    if (this.#running) yield* this.#start([live]);
    else this.#waiting.push(live);
  }

  *startAll(): Coroutine<void> {
    this.#running = true;
    yield* this.#start(this.#waiting.splice(0));
  }

  workers(): WorkingBean[] {
    return this.singletons.flatMap(({ definition, instance }) =>
      definition.lifecycles
        .filter((hook) => 'idle' in hook)
        .map((hook) => ({
          name: nameOf(definition),
          instance,
          idle: async () => hook.idle?.(instance),
          activity: () => hook.activity?.(instance) ?? 0,
        })),
    );
  }

  /**
   * One bean's output can be another's input. A first quiet pass shows that the work in hand has ended, and a second
   * that it left nothing behind.
   */
  async idle(others: readonly LiveBeans[] = []): Promise<void> {
    const workers = [this, ...others].flatMap((live) => live.workers());
    const activity = (): number => sum(workers, (worker) => worker.activity());
    for (let quietPasses = 0; quietPasses < Math.min(workers.length, 2);) {
      const before = activity();
      await Promise.all(workers.map((worker) => worker.idle()));
      quietPasses = activity() === before ? quietPasses + 1 : 0;
    }
  }

  /** Stops all that started, then releases each, newest first. A failure skips nothing, and is thrown at the end. */
  async shutDown(release: (live: LiveBean) => Promise<void>): Promise<void> {
    const newestFirst = this.singletons.toReversed();
    await Promise.all(newestFirst.filter((live) => this.#started.has(live)).map((live) => this.#end('stop', live)));
    for (const live of newestFirst) await release(live);
    if (this.#failures.length === 0) return;
    const errors = this.#failures.map(({ error }) => error);
    const messages = this.#failures.map(({ name, error }) => `bean "${name}" failed to stop: ${messageOf(error)}`);
    throw new SpaceUnitError(messages.join('\n'), {
      cause: errors.length > 1 ? new AggregateError(errors) : errors[0],
    });
  }

  destroy(live: LiveBean): Promise<void> {
    return this.#end('destroy', live);
  }

  async #end(phase: 'stop' | 'destroy', { definition, instance }: LiveBean): Promise<void> {
    for (const lifecycle of definition.lifecycles) {
      try {
        await lifecycle[phase]?.(instance);
      } catch (error) {
        this.#failures.push({ name: nameOf(definition), error });
      }
    }
  }

  *#start(beans: readonly LiveBean[]): Coroutine<void> {
    for (const phase of ['start', 'ready'] as const) {
      for (const live of beans) {
        this.#started.add(live);
        try {
          for (const lifecycle of live.definition.lifecycles) yield lifecycle[phase]?.(live.instance);
        } catch (error) {
          throw failureOf(live.definition, error);
        }
      }
    }
  }
}
