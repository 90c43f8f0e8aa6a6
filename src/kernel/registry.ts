import { getOrAdd } from '../common/collections.js';
import type { Class } from '../common/decorators.js';
import type { Diagnostics, SourceLocation } from '../common/diagnostic.js';
import { ApplicationContext } from './application-context.js';
import type { BeanDefinition } from './definition.js';
import type { Kind } from './kinds.js';
import { linksOf } from './values.js';

/** A unit's definitions, by name and by kind. */
export class Registry {
  /** The top-level definitions, in the order they were added. */
  readonly definitions: BeanDefinition[] = [];
  readonly applicationContext: ApplicationContext = new ApplicationContext(this);
  readonly #names = new Map<string, { target: BeanDefinition | string; location: SourceLocation }>();
  readonly #anonymous = new Map<string, number>();
  readonly #byKind = new Map<Kind, BeanDefinition[]>();

  constructor(private readonly diagnostics: Diagnostics) {}

  add(definition: BeanDefinition): void {
    if (definition.names.length === 0) definition.names.push(this.#generateName(definition.type));
    for (const name of new Set(definition.names)) this.#claim(name, definition, definition.location);
    this.definitions.push(definition);
    this.#byKind.clear();
  }

  alias(name: string, alias: string, location: SourceLocation): void {
    if (name !== alias && this.#names.get(alias)?.target !== name) this.#claim(alias, name, location);
  }

  find(name: string): BeanDefinition | undefined {
    let target = this.#names.get(name)?.target;
    // The count ends a ring of aliases.
    for (let hops = 0; typeof target === 'string' && hops < this.#names.size; hops++) {
      target = this.#names.get(target)?.target;
    }
    return typeof target === 'string' ? undefined : target;
  }

  names(): Iterable<string> {
    return this.#names.keys();
  }

  /** The beans that injection by type may choose from. They are remembered, so ask once every definition has its class. */
  candidates(kind: Kind): readonly BeanDefinition[] {
    return getOrAdd(this.#byKind, kind, () => {
      const verdicts = new Map<Class, boolean>();
      const fits = (type: Class): boolean => getOrAdd(verdicts, type, () => kind.accepts(type));
      return this.definitions.filter(
        ({ type, hidden, state }) => type && !hidden && state !== 'abstract' && fits(type),
      );
    });
  }

  /** Every definition that can become a bean, inner ones included, also those added along the way. */
  *withInnerBeans(): Generator<BeanDefinition> {
    const seen = new Set<BeanDefinition>();
    function* visit(definition: BeanDefinition): Generator<BeanDefinition> {
      if (definition.state === 'abstract' || seen.has(definition)) return;
      seen.add(definition);
      yield definition;
      for (const link of linksOf(definition)) if (link.form === 'inner') yield* visit(link.definition);
    }
    for (const definition of this.definitions) yield* visit(definition);
  }

  #claim(name: string, target: BeanDefinition | string, location: SourceLocation): void {
    const first = this.#names.get(name)?.location;
    if (first === undefined) this.#names.set(name, { target, location });
    else {
      const message = `duplicate bean name "${name}": it is already defined at ${first.file}:${first.line}:${first.column}`;
      this.diagnostics.error(location, message, 'Rename one of them.');
    }
  }

  #generateName(type: Class | undefined): string {
    const stem = type?.name || 'bean';
    const count = this.#anonymous.get(stem) ?? 0;
    this.#anonymous.set(stem, count + 1);
    return `${stem}#${count}`;
  }
}
