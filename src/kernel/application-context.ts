import type { Class } from '../common/decorators.js';
import { SpaceUnitError } from '../common/errors.js';
import { didYouMean } from '../common/near-miss.js';
import { TWO_COPIES_ADVICE } from '../common/two-copies.js';
import type { Container } from './container.js';
import { nameOf, type BeanDefinition } from './definition.js';
import { isOfKind, kindNamed, kindOf, withArticle } from './kinds.js';
import { listNames } from './linker.js';
import type { Registry } from './registry.js';

/** The beans of one instance of a unit, for a bean that looks others up as it runs. */
export class ApplicationContext {
  /** @internal Set before any bean exists. */
  container!: Container;
  readonly #registry: Registry;

  /** @internal */
  constructor(registry: Registry) {
    this.#registry = registry;
  }

  /** The bean of that name, or the one bean of that class. One that does not exist yet is made now. */
  getBean<Bean = unknown>(wanted: string | Class<Bean & object>, type?: Class<Bean & object>): Bean {
    const definition = findDefinition(this.#registry, wanted);
    const bean = this.#made(definition);
    if (type === undefined || isOfKind(bean, kindOf(checkClass(type)))) return bean as Bean;
    throw new SpaceUnitError(`bean "${nameOf(definition)}" is not ${withArticle(type.name)}`);
  }

  /** Like `getBean`, for a bean that may not exist yet, and whose factory or init method is asynchronous. */
  async getBeanAsync<Bean = unknown>(wanted: string | Class<Bean & object>): Promise<Bean> {
    const definition = findDefinition(this.#registry, wanted);
    return (await this.container.lookUpAsync(definition)).bean as Bean;
  }

  /** Every bean of a class, or of the interface with that name, by the bean's name. */
  getBeansOfType<Bean = unknown>(type: string | Class<Bean & object>): Map<string, Bean> {
    return new Map(this.#ofType(type).map((definition) => [nameOf(definition), this.#made(definition) as Bean]));
  }

  getBeanNamesForType(type: string | Class): string[] {
    return this.#ofType(type).map(nameOf);
  }

  getBeanDefinitionNames(): string[] {
    return this.#registry.definitions.map(nameOf);
  }

  containsBean(name: string): boolean {
    return this.#registry.find(name) !== undefined;
  }

  #ofType(type: string | Class): BeanDefinition[] {
    const kind = typeof type === 'string' ? kindNamed(type) : kindOf(type);
    return this.#registry.definitions.filter(
      (bean) => bean.type && bean.state !== 'abstract' && kind.accepts(bean.type),
    );
  }

  #made(definition: BeanDefinition): unknown {
    const made = this.container.lookUp(definition);
    if (!(made instanceof Promise)) return made.bean;
    throw new SpaceUnitError(`bean "${nameOf(definition)}" is made asynchronously: await getBeanAsync() for it`);
  }
}

/** In Spring, further arguments may also be those of a prototype's constructor. */
function checkClass(type: Class): Class {
  if (typeof type === 'function') return type;
  throw new SpaceUnitError("getBean takes a class as its second argument, and no arguments for the bean's constructor");
}

/** @internal The definition of that name, or the one of that class. */
export function findDefinition(registry: Registry, wanted: string | Class): BeanDefinition {
  if (typeof wanted !== 'string') return ofClass(registry, wanted);
  const definition = registry.find(wanted);
  if (definition?.state === 'abstract')
    throw new SpaceUnitError(`bean "${wanted}" is abstract: it can only be a parent`);
  if (definition) return definition;
  const suggestion = didYouMean(wanted, registry.names());
  throw new SpaceUnitError(`there is no bean named "${wanted}"${suggestion ? `. ${suggestion}` : ''}`);
}

function ofClass(registry: Registry, type: Class): BeanDefinition {
  const all = registry.candidates(kindOf(type));
  const [only] = [all, all.filter(({ primary }) => primary)].find(({ length }) => length === 1) ?? [];
  if (only) return only;
  if (all.length === 0 && registry.definitions.some((bean) => bean.type !== type && bean.type?.name === type.name)) {
    throw new SpaceUnitError(`the unit's bean is of another class named ${type.name}. ${TWO_COPIES_ADVICE}`);
  }
  const problem = all.length === 0 ? 'there is no bean' : 'there are several beans';
  throw new SpaceUnitError(`${problem} of class ${type.name}${all.length === 0 ? '' : `: ${listNames(all)}`}`);
}
