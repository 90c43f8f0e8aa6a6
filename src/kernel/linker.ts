import { getOrAdd } from '../common/collections.js';
import type { Diagnostics } from '../common/diagnostic.js';
import { didYouMean } from '../common/near-miss.js';
import { nameOf, type BeanDefinition } from './definition.js';
import { withArticle, type Kind } from './kinds.js';
import type { Registry } from './registry.js';
import type { Candidate, Link, Reference } from './values.js';

const MOST_LISTED = 8;

/** Each suggestion looks at every bean, so thousands of them would take minutes. */
const MOST_SUGGESTIONS = 200;

export function listNames(definitions: readonly BeanDefinition[]): string {
  const listed = definitions.slice(0, MOST_LISTED).map((definition) => `"${nameOf(definition)}"`);
  const more = definitions.length - listed.length;
  return listed.join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** Finds the definition that a link stands for, and reports why if there is none. */
export class Linker {
  #suggestions = 0;
  readonly #byKind = new Map<Kind, { all: readonly BeanDefinition[]; primary: readonly BeanDefinition[] }>();

  constructor(
    private readonly registry: Registry,
    private readonly diagnostics: Diagnostics,
  ) {}

  resolve(link: Link, owner?: BeanDefinition): BeanDefinition | undefined {
    if (link.form === 'candidate') return this.#choose(link, owner);
    const found = link.form === 'inner' ? link.definition : this.#named(link);
    const { expected, location } = link;
    if (found?.state === 'abstract') {
      this.diagnostics.error(location, `bean "${nameOf(found)}" is abstract: it can only be a parent`);
      return undefined;
    }
    if (found?.type && expected && !expected.accepts(found.type)) {
      const subject = link.form === 'inner' ? 'this bean' : `bean "${link.name}"`;
      const message = `${subject} is ${withArticle(found.type.name)}, but ${expected.description} is needed here`;
      this.diagnostics.error(location, message, this.#offer(expected));
      return undefined;
    }
    return found;
  }

  #named({ name, location, expected }: Reference): BeanDefinition | undefined {
    const found = this.registry.find(name);
    if (found) return found;
    const suggestion = this.#nearMiss(name) ?? (expected && this.#offer(expected));
    this.diagnostics.error(location, `there is no bean named "${name}"`, suggestion);
    return undefined;
  }

  #choose(wanted: Candidate, owner: BeanDefinition | undefined): BeanDefinition | undefined {
    const { expected, name, target, location } = wanted;
    const { all, primary } = expected ? this.#ofKind(expected) : { all: [], primary: [] };
    // Among more than two, leaving the owner out cannot leave just one, and a scan for each bean would be quadratic.
    const others = (found: readonly BeanDefinition[]) =>
      found.length > 2 ? found : found.filter((other) => other !== owner);
    const only = [others(all), others(primary)].find(({ length }) => length === 1);
    if (only) return only[0];

    const named = name === undefined ? undefined : this.registry.find(name);
    const usable = named && named !== owner && named.state !== 'abstract';
    if (usable && (!expected || !named.type || expected.accepts(named.type))) return named;

    if (expected && others(all).length > 1) {
      const message = `${target} needs ${expected.description}, and there are several: ${listNames(all)}`;
      this.diagnostics.error(location, message, 'Name the one to use, or mark one as primary.');
    } else if (!wanted.optional) this.#reportNone(wanted, owner);
    return undefined;
  }

  #reportNone({ expected, name = '', target, location }: Candidate, owner: BeanDefinition | undefined): void {
    const beans = this.registry.definitions.filter((other) => other !== owner);
    // A bean whose class was not found may well be the one.
    if (expected && beans.some(({ state, type }) => state === 'broken' && !type)) return;
    const message = expected
      ? `${target} needs ${expected.description}, and the unit has none`
      : `${target} has no class to go by, and there is no bean named "${name}"`;
    const listed = beans.length > 0 ? `The beans are ${listNames(beans)}.` : undefined;
    this.diagnostics.error(location, message, (expected ? undefined : this.#nearMiss(name)) ?? listed);
  }

  #nearMiss(name: string): string | undefined {
    return this.#suggestions++ < MOST_SUGGESTIONS ? didYouMean(name, this.registry.names()) : undefined;
  }

  #offer(kind: Kind): string | undefined {
    const { all } = this.#ofKind(kind);
    if (all.length === 0) return undefined;
    return `Did you mean ${all.length > 1 ? 'one of ' : ''}${listNames(all)}?`;
  }

  #ofKind(kind: Kind): { all: readonly BeanDefinition[]; primary: readonly BeanDefinition[] } {
    return getOrAdd(this.#byKind, kind, () => {
      const all = this.registry.candidates(kind);
      return { all, primary: all.filter(({ primary }) => primary) };
    });
  }
}
