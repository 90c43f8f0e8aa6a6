import { SpaceUnitError } from '../common/errors.js';
import { nameOf } from './definition.js';
import type { Work } from './eventually.js';
import { errorAt, failureOf } from './failure.js';
import { isOfKind } from './kinds.js';
import type { LiveBean, LiveBeans } from './live-beans.js';
import type { Step } from './plan.js';
import type { BeanPostProcessor } from './post-processor.js';
import { evaluate, type Link } from './values.js';

/** Keeps a bean that has a `then` method from being taken for a promise. */
export interface Made {
  readonly bean: unknown;
}

interface Workshop {
  readonly live: LiveBeans;
  readonly postProcessors: readonly BeanPostProcessor[];
}

/** Carries out one step, given what its `prerequisites` have made, in their order. */
export function* makeBean(step: Step, supplied: readonly Made[], workshop: Workshop): Work<Made> {
  const { definition, creation } = step;
  const beans = new Map([...step.needs.keys()].map((link, at) => [link, supplied[creation ? at + 1 : at]?.bean]));
  const beanOf = (link: Link): unknown => {
    const needed = step.needs.get(link);
    return needed && !needed.definition.type ? checked(link, beans.get(link)) : beans.get(link);
  };
  try {
    const created = creation
      ? supplied[0]?.bean
      : yield definition.create(definition.inputs.map((input) => evaluate(input, beanOf)));
    if (step.createsOnly) return { bean: created };

    for (const injection of definition.injections) {
      yield injection.apply(created as object, evaluate(injection.value, beanOf));
    }
    const { bean } = yield* initialise(step, created, workshop);
    if (creation && bean !== created) {
      throw new SpaceUnitError('a post-processor replaced it after it had been injected to close a cycle');
    }
    return { bean };
  } catch (error) {
    throw failureOf(definition, error);
  }
}

function* initialise({ definition, shared }: Step, created: unknown, { live, postProcessors }: Workshop): Work<Made> {
  const name = nameOf(definition);
  let instance = created;
  for (const processor of postProcessors) {
    instance = (yield processor.postProcessBeforeInitialization?.(instance, name)) ?? instance;
  }
  const made: LiveBean = { definition, instance, bean: instance };
  const isKept = shared || definition.alwaysDestroyed || definition.lifecycles.some((lifecycle) => 'stop' in lifecycle);
  let isInitialised = false;
  try {
    for (const lifecycle of definition.lifecycles) yield lifecycle.init?.(instance);
    isInitialised = true;
  } finally {
    if (isInitialised ? isKept : definition.alwaysDestroyed) live.singletons.push(made);
  }

  for (const lifecycle of definition.lifecycles) made.bean = (yield lifecycle.wrap?.(made.bean)) ?? made.bean;
  for (const processor of postProcessors) {
    made.bean = (yield processor.postProcessAfterInitialization?.(made.bean, name)) ?? made.bean;
  }
  yield* live.enlist(made);
  return made;
}

/** The plan has checked every bean whose class it knew. This catches what a factory made. */
function checked(link: Link, bean: unknown): unknown {
  if (!link.expected || isOfKind(bean, link.expected)) return bean;
  const subject = link.form === 'inner' || link.name === undefined ? 'this bean' : `bean "${link.name}"`;
  throw errorAt(link.location, `${subject} is not ${link.expected.description}, which is needed here`);
}
