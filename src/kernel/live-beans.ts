import { messageOf, SpaceUnitError } from '../common/errors.js';
import { nameOf, type BeanDefinition } from './definition.js';
import type { Work } from './eventually.js';
import { failureOf } from './failure.js';

export interface LiveBean {
  readonly definition: BeanDefinition;
  /** What was created. Lifecycle hooks run on this. */
  readonly instance: unknown;
  /** What others receive: the instance, unless a post-processor has replaced it. */
  bean: unknown;
}

/** A bean that can have work left. */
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
  #running = false;

  /** Starts a bean with the rest, or at once if they are running. */
  *enlist(live: LiveBean): Work<void> {
    if (this.#running) yield* this.#start([live]);
    else this.#waiting.push(live);
  }

  *startAll(): Work<void> {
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
    const activity = (): number => workers.reduce((sum, worker) => sum + worker.activity(), 0);
    for (let quietPasses = 0; quietPasses < Math.min(workers.length, 2);) {
      const before = activity();
      await Promise.all(workers.map((worker) => worker.idle()));
      quietPasses = activity() === before ? quietPasses + 1 : 0;
    }
  }

  /** Stops all that started, then destroys in reverse order. A failure skips nothing, and is thrown at the end. */
  async shutDown(): Promise<void> {
    const messages: string[] = [];
    const errors: unknown[] = [];
    const run = async (phase: 'stop' | 'destroy', { definition, instance }: LiveBean): Promise<void> => {
      for (const lifecycle of definition.lifecycles) {
        try {
          await lifecycle[phase]?.(instance);
        } catch (error) {
          messages.push(`bean "${nameOf(definition)}" failed to stop: ${messageOf(error)}`);
          errors.push(error);
        }
      }
    };
    const newestFirst = this.singletons.toReversed();
    await Promise.all(newestFirst.filter((live) => this.#started.has(live)).map((live) => run('stop', live)));
    for (const live of newestFirst) await run('destroy', live);
    if (errors.length > 0) {
      throw new SpaceUnitError(messages.join('\n'), {
        cause: errors.length > 1 ? new AggregateError(errors) : errors[0],
      });
    }
  }

  *#start(beans: readonly LiveBean[]): Work<void> {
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
