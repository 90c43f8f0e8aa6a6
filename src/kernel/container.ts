import { Container as Injector } from 'inversify';
import type { Class } from '../common/decorators.js';
import { SpaceUnitError } from '../common/errors.js';
import { hasMethod } from './classes/members.js';
import type { BeanPostProcessor } from './conventions.js';
import { runCoroutine, type Coroutine } from './coroutine.js';
import { createBean, initialiseBean } from './create-bean.js';
import { nameOf, type BeanDefinition, failureOf } from './definition.js';
import { stronglyConnected } from './graph.js';
import { LiveBeans, type LiveBean } from './live-beans.js';
import { inOrder } from './ordered.js';
import { prerequisites, type Plan, type Step } from './plan.js';

/** What a binding resolves to. inversify's `get` drops a bare promise, whose failure nobody could then handle. */
interface Resolved {
  value: LiveBean | Promise<LiveBean>;
}

/** Binds each step of a plan in inversify, which resolves its dependencies, keeps its scope, and calls its handlers. */
export class Container {
  readonly live = new LiveBeans();
  readonly #injector = new Injector();
  readonly #postProcessors: BeanPostProcessor[] = [];
  readonly #pending = new Set<Promise<unknown>>();
  /** The singletons whose creation has begun and not ended. */
  readonly #underWay = new Set<Step>();
  #started = false;
  #stopping = false;

  constructor(private readonly plan: Plan) {
    plan.applicationContext.container = this;
  }

  /** Creates the post-processors, then every other singleton that is not lazy, then starts them all. */
  async start(topLevel: readonly BeanDefinition[]): Promise<void> {
    const usable = topLevel.filter((definition) => this.plan.has(definition));
    const processors: BeanPostProcessor[] = [];
    for (const definition of usable.filter(({ type }) => type && isPostProcessor(type))) {
      processors.push((await this.get(definition)).bean as BeanPostProcessor);
    }
    this.#postProcessors.push(...inOrder(processors));
    await runCoroutine(this.#bindAll(usable.filter(({ lazy, prototype }) => !lazy && !prototype)));
    this.#started = true;
    await runCoroutine(this.live.startAll());
  }

  /** The bean of a definition, created now if need be. It is a promise only if something on the way was. */
  get(definition: BeanDefinition): LiveBean | Promise<LiveBean> {
    if (!this.#stopping) return this.#run(this.#get(definition)).value;
    const existing = this.live.singletons.find((live) => live.definition === definition && live.binding);
    if (!existing) throw new SpaceUnitError(`bean "${nameOf(definition)}" cannot be made: the unit is stopped`);
    return existing;
  }

  /** The same for a bean that asks, which may itself be under way. What needs it would then make it a second time. */
  lookUp(definition: BeanDefinition): LiveBean | Promise<LiveBean> {
    const unmadeNeeds = (step: Step) => (step.singleton && this.#injector.isBound(step.id) ? [] : prerequisites(step));
    const needed = this.#underWay.size > 0 ? stronglyConnected([this.plan.get(definition)!], unmadeNeeds).flat() : [];
    const unfinished = needed
      .map((step) => this.plan.get(step.definition)!)
      .find((step) => this.#underWay.has(step) || (step.creation && this.#underWay.has(step.creation)));
    if (!unfinished) return this.get(definition);
    const subject = unfinished.definition === definition ? 'it' : `it needs "${nameOf(unfinished.definition)}", which`;
    throw new SpaceUnitError(
      `bean "${nameOf(definition)}" cannot be looked up yet: ${subject} is still being made. ` +
        'Inject it, or look it up in afterSingletonsInstantiated() or later',
    );
  }

  /** The start makes one bean at a time, so a bean under way is then the caller's own. Later it can be waited for. */
  async lookUpAsync(definition: BeanDefinition): Promise<LiveBean> {
    if (!this.#started) return this.lookUp(definition);
    // This leaves any call of inversify that the caller is in.
    await Promise.resolve();
    return this.get(definition);
  }

  /** `unbindAll` would deactivate all beans at once, so each is unbound in its turn. */
  async stop(): Promise<void> {
    this.#stopping = true;
    while (this.#pending.size > 0) await Promise.all(this.#pending);
    // inversify deactivates only the singletons that it has activated: no prototype, and none that failed half way.
    await this.live.shutDown((live) =>
      live.binding ? this.#injector.unbindAsync(live.binding) : this.live.destroy(live),
    );
  }

  *#get(definition: BeanDefinition): Coroutine<LiveBean> {
    yield* this.#bindAll([definition]);
    return (yield this.#injector.get<Resolved>(this.plan.get(definition)!.id).value) as LiveBean;
  }

  /**
   * Binds these beans and all that they need, dependencies first, and resolves each singleton on the way. So they are
   * created one at a time, in a fixed order, and inversify never recurses down a long chain.
   */
  *#bindAll(definitions: readonly BeanDefinition[]): Coroutine<void> {
    const isUnbound = ({ id }: Step): boolean => !this.#injector.isBound(id);
    const roots = new Set(definitions.map((definition) => this.plan.get(definition)!).filter(isUnbound));
    const unboundNeeds = (step: Step): Step[] => {
      // A bean that is injected early, to close a cycle, must be initialised too, even if it is lazy.
      if (step.createsOnly) roots.add(this.plan.get(step.definition)!);
      return prerequisites(step).filter(isUnbound);
    };
    for (const step of stronglyConnected(roots, unboundNeeds).flat()) {
      if (isUnbound(step)) this.#bind(step);
      if (!step.singleton) continue;
      this.#underWay.add(step);
      try {
        yield this.#injector.get<Resolved>(step.id).value;
      } finally {
        this.#underWay.delete(step);
      }
    }
  }

  #bind(step: Step): void {
    const binding = this.#injector.bind<Resolved>(step.id).toResolvedValue(
      (...needs: Resolved[]) => this.#run(whenResolved(step, needs, (beans) => createBean(step, beans))),
      prerequisites(step).map(({ id }) => id),
    );
    const scoped = step.singleton ? binding.inSingletonScope() : binding.inTransientScope();
    if (step.createsOnly) return;
    scoped.onActivation((_, created) =>
      this.#run(
        whenResolved(step, [created], ([bean]) => initialiseBean(step, bean!, this.#postProcessors, this.live)),
      ),
    );
    if (step.singleton) scoped.onDeactivation(async ({ value }) => this.live.destroy(await value));
  }

  /** A bean that is still being created when the unit stops is waited for, and so destroyed with the rest. */
  #run(coroutine: Coroutine<LiveBean>): Resolved {
    const resolved = { value: runCoroutine(coroutine) };
    if (resolved.value instanceof Promise) {
      const settled: Promise<unknown> = resolved.value
        .then((live) => (resolved.value = live))
        // Whoever asked for the bean hears of a failure.
        .catch(() => undefined)
        .finally(() => this.#pending.delete(settled));
      this.#pending.add(settled);
    }
    return resolved;
  }
}

function* whenResolved(
  { definition }: Step,
  needs: readonly Resolved[],
  next: (beans: LiveBean[]) => Coroutine<LiveBean>,
): Coroutine<LiveBean> {
  try {
    const beans: LiveBean[] = [];
    for (const { value } of needs) beans.push((yield value) as LiveBean);
    return yield* next(beans);
  } catch (error) {
    throw failureOf(definition, error);
  }
}

function isPostProcessor(type: Class): boolean {
  return hasMethod(type, 'postProcessBeforeInitialization') || hasMethod(type, 'postProcessAfterInitialization');
}
