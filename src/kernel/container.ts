import { Container as Injector } from 'inversify';
import type { BeanDefinition } from './definition.js';
import { eventually, type Work } from './eventually.js';
import { stronglyConnected } from './graph.js';
import { LiveBeans } from './live-beans.js';
import { makeBean, type Made } from './make-bean.js';
import { prerequisites, type Plan, type Step } from './plan.js';
import { POST_PROCESSOR, type BeanPostProcessor } from './post-processor.js';

/** What inversify holds for a step. A promise is boxed so that resolving stays synchronous, and gives way to its bean. */
interface Outcome {
  made: Made | Promise<Made>;
}

/** Turns a plan into beans. inversify resolves each step's prerequisites and keeps the singletons. */
export class Container {
  readonly live = new LiveBeans();
  readonly postProcessors: BeanPostProcessor[] = [];
  readonly #injector = new Injector({ defaultScope: 'Singleton' });
  readonly #ids = new Map<Step, symbol>();
  readonly #finished = new Set<Step>();
  readonly #pending = new Set<Promise<unknown>>();
  readonly #plan: Plan;

  constructor(plan: Plan) {
    this.#plan = plan;
  }

  /** Makes the post-processors, then every other singleton that is not lazy, then starts them all. */
  async start(topLevel: readonly BeanDefinition[]): Promise<void> {
    const usable = topLevel.filter((definition) => this.#plan.has(definition));
    const processors: BeanPostProcessor[] = [];
    for (const definition of usable.filter(({ type }) => type && POST_PROCESSOR.accepts(type))) {
      processors.push((await this.get(definition)).bean as BeanPostProcessor);
    }
    this.postProcessors.push(...processors);
    await eventually(this.#prepare(usable.filter(({ lazy, prototype }) => !lazy && !prototype)));
    await eventually(this.live.startAll());
  }

  /** The bean of a definition, made now if need be. It is a promise only if something on the way was. */
  get(definition: BeanDefinition): Made | Promise<Made> {
    return this.#track(eventually(this.#get(definition))).made;
  }

  isMade(definition: BeanDefinition): boolean {
    return this.#finished.has(this.#plan.get(definition) as Step);
  }

  async stop(): Promise<void> {
    while (this.#pending.size > 0) await Promise.all(this.#pending);
    await this.live.shutDown();
  }

  *#get(definition: BeanDefinition): Work<Made> {
    yield* this.#prepare([definition]);
    return (yield this.#resolve(this.#plan.get(definition) as Step)) as Made;
  }

  /** Makes the singletons that these beans need, from the bottom up, so that inversify never has to recurse far. */
  *#prepare(definitions: readonly BeanDefinition[]): Work<void> {
    const unfinished = (steps: Step[]): Step[] => steps.filter((step) => !this.#finished.has(step));
    const roots = new Set(unfinished(definitions.map((definition) => this.#plan.get(definition) as Step)));
    // A bean that is handed out early must be finished too, even if it is lazy.
    const withFinishing = (step: Step): Step[] => {
      if (step.createsOnly) roots.add(this.#plan.get(step.definition) as Step);
      return unfinished(prerequisites(step));
    };
    const steps = stronglyConnected(roots, withFinishing).flat();
    // A new binding makes inversify review the plans that it has cached, so all come before the first is resolved.
    for (const step of steps) this.#bind(step);
    for (const step of steps.filter(({ shared }) => shared)) {
      yield this.#resolve(step);
      this.#finished.add(step);
    }
  }

  #resolve(step: Step): Made | Promise<Made> {
    return this.#injector.get<Outcome>(this.#bind(step)).made;
  }

  #bind(step: Step): symbol {
    const bound = this.#ids.get(step);
    if (bound) return bound;
    const id = Symbol(step.definition.names[0]);
    const needs = prerequisites(step).map((needed) => this.#bind(needed));
    const binding = this.#injector
      .bind<Outcome>(id)
      .toResolvedValue((...supplied: Outcome[]) => this.#track(eventually(this.#make(step, supplied))), needs);
    if (!step.shared) binding.inTransientScope();
    this.#ids.set(step, id);
    return id;
  }

  *#make(step: Step, outcomes: readonly Outcome[]): Work<Made> {
    const supplied: Made[] = [];
    for (const { made } of outcomes) supplied.push((yield made) as Made);
    return yield* makeBean(step, supplied, this);
  }

  /** A bean that is still being made when the unit stops is waited for, and so destroyed with the rest. */
  #track(made: Made | Promise<Made>): Outcome {
    const outcome = { made };
    if (made instanceof Promise) {
      // Whoever asked for the bean hears of a failure.
      const settled: Promise<unknown> = made
        .then(
          (bean) => (outcome.made = bean),
          () => undefined,
        )
        .finally(() => this.#pending.delete(settled));
      this.#pending.add(settled);
    }
    return outcome;
  }
}
