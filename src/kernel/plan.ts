import type { Diagnostics } from '../common/diagnostic.js';
import type { ApplicationContext } from './application-context.js';
import { nameOf, type BeanDefinition } from './definition.js';
import { cycleIn, finishingOrder, stronglyConnected } from './graph.js';
import { Linker } from './linker.js';
import type { Registry } from './registry.js';
import { linksIn, linksOf, type Link } from './values.js';

/** The creation of one bean. A bean that is injected early, to close a cycle, takes two steps. */
export interface Step {
  readonly definition: BeanDefinition;
  /** Its service identifier in inversify. */
  readonly id: symbol;
  /** Whether the step runs once, or for each bean that needs it. */
  singleton: boolean;
  /** The step that supplies each link. An optional link with no bean is absent. */
  readonly needs: Map<Link, Step>;
  /** Marks the first of two steps, which only creates the bean. */
  readonly createsOnly?: boolean;
  /** On the second of two steps, the first. */
  creation?: Step;
}

export interface Plan extends ReadonlyMap<BeanDefinition, Step> {
  readonly applicationContext: ApplicationContext;
}

/** inversify resolves a chain of prototypes by recursion, and takes a very long one for a cycle. */
const MOST_NESTED_PROTOTYPES = 200;
const LONGEST_PATH_SHOWN = 20;

export function prerequisites({ creation, needs }: Step): Step[] {
  return creation ? [creation, ...needs.values()] : [...needs.values()];
}

/** Works out what each bean needs, and reports what is missing, ambiguous or circular. Creates nothing. */
export function planWiring(registry: Registry, diagnostics: Diagnostics): Plan {
  const plan = Object.assign(new Map<BeanDefinition, Step>(), { applicationContext: registry.applicationContext });
  for (const definition of registry.withInnerBeans()) plan.set(definition, stepOf(definition));

  const linker = new Linker(registry, diagnostics);
  for (const step of plan.values()) {
    for (const link of linksOf(step.definition)) {
      const target = linker.resolve(link, step.definition);
      const needed = target && plan.get(target);
      if (!needed) continue;
      step.needs.set(link, needed);
      // An inner bean lives as its owner does. Owners come first in the plan, so this reaches every depth.
      if (link.form === 'inner') needed.singleton = step.singleton;
    }
  }

  if (cyclicGroups(plan).length > 0) {
    breakCycles(plan);
    for (const group of cyclicGroups(plan)) reportCycle(cycleIn(group, prerequisites), diagnostics);
  }
  checkPrototypeDepth(plan, diagnostics);
  return plan;
}

function stepOf(definition: BeanDefinition): Step {
  return { definition, id: Symbol(nameOf(definition)), singleton: !definition.prototype, needs: new Map() };
}

function checkPrototypeDepth(plan: Plan, diagnostics: Diagnostics): void {
  const prototypes = (steps: Step[]): Step[] => steps.filter(({ singleton }) => !singleton);
  const depths = new Map<Step, number>();
  const groups = stronglyConnected(prototypes([...plan.values()]), (from) => prototypes(prerequisites(from)));
  for (const step of groups.flat()) {
    const depth = 1 + prerequisites(step).reduce((most, needed) => Math.max(most, depths.get(needed) ?? 0), 0);
    depths.set(step, depth);
    if (depth !== MOST_NESTED_PROTOTYPES + 1) continue;
    diagnostics.error(step.definition.location, `prototypes are nested more than ${MOST_NESTED_PROTOTYPES} deep here`);
  }
}

function cyclicGroups(plan: Plan): Step[][] {
  return stronglyConnected(plan.values(), prerequisites).filter(
    ([first, second]) => second ?? (first && prerequisites(first).includes(first)),
  );
}

/**
 * As in Spring, only the reference that leads back to a bean under way gets it unfinished. Where that leaves a cycle,
 * as a constructor is part of it, so does any other reference in that cycle.
 */
function breakCycles(plan: Plan): void {
  const steps = [...plan.values()];
  const eager = steps.filter(({ definition: { names, lazy }, singleton }) => singleton && !lazy && names.length > 0);
  const order = finishingOrder([...eager, ...steps], prerequisites);
  for (const step of steps) injectEarly(step, (needed) => order.get(needed)! >= order.get(step)!);
  for (const group of cyclicGroups(plan)) {
    const members = new Set(group);
    for (const step of group) injectEarly(step, (needed) => members.has(needed));
  }
}

/** Points the injections that allow it at beans that are created but not yet initialised. */
function injectEarly({ definition, needs }: Step, closesCycle: (needed: Step) => boolean): void {
  for (const link of definition.injections.flatMap(({ allowsCycle, value }) => (allowsCycle ? linksIn(value) : []))) {
    const needed = needs.get(link);
    if (!needed?.singleton || needed.createsOnly || !closesCycle(needed)) continue;
    needs.set(link, (needed.creation ??= splitCreation(needed)));
  }
}

function splitCreation({ definition, needs }: Step): Step {
  const creation: Step = { ...stepOf(definition), singleton: true, createsOnly: true };
  for (const link of [...definition.dependsOn, ...definition.inputs].flatMap(linksIn)) {
    const needed = needs.get(link);
    if (needed) creation.needs.set(link, needed);
    needs.delete(link);
  }
  return creation;
}

function reportCycle(cycle: readonly Step[], diagnostics: Diagnostics): void {
  const [first, second = first] = cycle;
  if (!first) return;
  const names = cycle
    .filter((step, at) => step.definition !== cycle[at + 1]?.definition)
    .map((step) => nameOf(step.definition));
  if (names.length > LONGEST_PATH_SHOWN)
    names.splice(LONGEST_PATH_SHOWN, Infinity, `(${names.length - LONGEST_PATH_SHOWN} more)`);
  const link = [...first.needs].find(([, needed]) => needed === second)?.[0];
  diagnostics.error(
    (link ?? first.definition).location,
    `circular dependency: ${[...names, names[0]].join(' -> ')}`,
    'Remove a reference, or look that bean up through the ApplicationContext. A cycle is wired only where singletons of your own hold each other in properties or fields.',
  );
}
