import { SpaceUnitError } from '../common/errors.js';
import type { BeanPostProcessor } from './conventions.js';
import type { Coroutine } from './coroutine.js';
import { nameOf, errorAt } from './definition.js';
import { isOfKind } from './kinds.js';
import type { LiveBean, LiveBeans } from './live-beans.js';
import type { Step } from './plan.js';
import { evaluate, type Link } from './values.js';

/** A binding's factory: creates a bean and sets its properties, given its `prerequisites` in their order. */
export function* createBean(step: Step, supplied: readonly LiveBean[]): Coroutine<LiveBean> {
  const { definition, creation } = step;
  const beans = new Map([...step.needs.keys()].map((link, at) => [link, supplied[creation ? at + 1 : at]]));
  const beanOf = (link: Link): unknown => checked(link, beans.get(link));
  const instance = creation
    ? supplied[0]?.bean
    : yield definition.create(definition.inputs.map((input) => evaluate(input, beanOf)));
  for (const injection of step.createsOnly ? [] : definition.injections) {
    yield injection.apply(instance as object, evaluate(injection.value, beanOf));
  }
  return { definition, instance, bean: instance };
}

/** A binding's activation handler: runs the init methods between the post-processors. */
export function* initialiseBean(
  step: Step,
  { definition, instance: created }: LiveBean,
  postProcessors: readonly BeanPostProcessor[],
  beans: LiveBeans,
): Coroutine<LiveBean> {
  const { lifecycles, alwaysDestroyed } = definition;
  let instance = created;
  for (const processor of postProcessors) {
    instance = (yield processor.postProcessBeforeInitialization?.(instance, nameOf(definition))) ?? instance;
  }
  const live: LiveBean = { definition, instance, bean: instance };
  let needsDestroying = alwaysDestroyed;
  try {
    for (const lifecycle of lifecycles) yield lifecycle.init?.(instance);
    needsDestroying ||= step.singleton || lifecycles.some((lifecycle) => 'stop' in lifecycle);
  } finally {
    if (needsDestroying) beans.singletons.push(live);
  }
  for (const processor of postProcessors) {
    live.bean = (yield processor.postProcessAfterInitialization?.(live.bean, nameOf(definition))) ?? live.bean;
  }
  if (step.creation && live.bean !== created) {
    throw new SpaceUnitError('a post-processor replaced it after it had been injected to close a cycle');
  }
  yield* beans.startWhenRunning(live);
  if (step.singleton) live.binding = step.id;
  return live;
}

/** The plan has checked every bean whose class it knew. This catches what a factory made. */
function checked(link: Link, live: LiveBean | undefined): unknown {
  if (!live || live.definition.type || !link.expected || isOfKind(live.bean, link.expected)) return live?.bean;
  const subject = link.form === 'inner' || link.name === undefined ? 'this bean' : `bean "${link.name}"`;
  throw errorAt(link.location, `${subject} is not ${link.expected.description}, which is needed here`);
}
