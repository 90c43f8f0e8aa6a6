import type { Diagnostics } from '../common/diagnostic.js';
import { nameOf, type BeanDefinition } from './definition.js';
import { cycleIn, stronglyConnected } from './graph.js';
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

export type Plan = ReadonlyMap<BeanDefinition, Step>;

/** inversify resolves a chain of prototypes by recursion, and takes a very long one for a cycle. */
const MOST_NESTED_PROTOTYPES = 200;
const LONGEST_PATH_SHOWN = 20;

export function prerequisites({ creation, needs }: Step): Step[] {
  return creation ? [creation, ...needs.values()] : [...needs.values()];
}

/** Works out what each bean needs, and reports what is missing, ambiguous or circular. Creates nothing. */
export function planWiring(registry: Registry, diagnostics: Diagnostics): Plan {
  const plan = new Map<BeanDefinition, Step>();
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

  const cycles = cyclicGroups(plan);
  cycles.forEach(injectEarly);
  for (const group of cycles.length > 0 ? cyclicGroups(plan) : [])
    reportCycle(cycleIn(group, prerequisites), diagnostics);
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

/** Points the injections that allow it at beans that are created but not yet initialised. */
function injectEarly(group: readonly Step[]): void {
  const members = new Set(group);
  for (const { definition, needs } of group) {
    for (const link of definition.injections.flatMap(({ allowsCycle, value }) => (allowsCycle ? linksIn(value) : []))) {
      const needed = needs.get(link);
      if (needed?.singleton && members.has(needed)) needs.set(link, (needed.creation ??= splitCreation(needed)));
    }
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
    'Remove one of these references, or make it an @Autowired field of a singleton.',
  );
}
