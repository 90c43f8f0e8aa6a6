import { inspect } from 'node:util';
import { type Class, lineage } from '../../../common/decorators.js';
import { SpaceUnitError } from '../../../common/errors.js';
import type { Logger } from '../../../common/logger.js';
import { TWO_COPIES_ADVICE } from '../../../common/two-copies.js';
import { nameOfClass } from '../graph/classes.js';
import { typeOptionsOf } from './decorators.js';
import { ROOT_TYPE, SpaceType } from './space-type.js';
import type { SpaceTypeOptions } from './type-options.js';

export { isInternalType } from './space-type.js';

/** The types of one space. A type exists from its first mention. */
export class TypeRegistry {
  /** Rises whenever a type is added or declared, so that others know when to look again. */
  revision = 0;

  /** For a proxy of a space in this process, the registry of that space, which has the types. */
  #host: TypeRegistry | undefined;
  readonly #byName = new Map<string, SpaceType>();
  readonly #byClass = new Map<Class, SpaceType>();
  /** Apart from the others, as it is never listed or stored. */
  readonly #root: SpaceType;

  constructor(
    private readonly logger: Logger,
    readonly versioned: boolean,
  ) {
    this.#root = new SpaceType(ROOT_TYPE, logger);
    this.#byClass.set(Object, this.#root);
  }

  /** Uses the types of `host` from now on. Its classes stay its own, as each unit may have a copy of one. */
  join(host: TypeRegistry): void {
    this.#host = host;
    this.#byName.clear();
    this.#byClass.clear();
  }

  all(): Iterable<SpaceType> {
    return this.#host?.all() ?? this.#byName.values();
  }

  find(name: string): SpaceType | undefined {
    return this.#host?.find(name) ?? this.#byName.get(name);
  }

  of(type: Class | string): SpaceType {
    if (typeof type === 'function') return this.#byClass.get(type) ?? this.#addClass(type);
    return this.#byName.get(type) ?? this.#host?.of(type) ?? this.#addName(type);
  }

  declare(options: SpaceTypeOptions): SpaceType {
    if (this.#host) return this.#host.declare(options);
    const type = this.of(options.typeName);
    type.declare(options);
    this.revision++;
    return type;
  }

  #addName(name: string): SpaceType {
    if (name === ROOT_TYPE) return this.#root;
    if (typeof name !== 'string' || name === '') {
      throw new SpaceUnitError(`A type is a class or a name, not ${inspect(name)}`);
    }
    const type = new SpaceType(name, this.logger);
    type.optimisticLock = this.versioned;
    this.#byName.set(name, type);
    this.revision++;
    return type;
  }

  #addClass(entryClass: Class): SpaceType {
    const options = typeOptionsOf(entryClass);
    const naming = 'a name of its own with @SpaceClass({ name })';
    if (options.typeName === '') throw new SpaceUnitError(`A class has no name. Give it ${naming}.`);
    if ([...this.#byClass.values()].some(({ name }) => name === options.typeName)) {
      throw new SpaceUnitError(
        `Two classes are named ${options.typeName}. ${TWO_COPIES_ADVICE} ` +
          `If two units each have a copy, import it from one module. If they differ, give one ${naming}.`,
      );
    }
    const type = this.declare(options);
    const names = lineage(entryClass).map(nameOfClass);
    // The class of the space's own unit counts, whichever came first.
    if (!this.#host || !type.class) [type.class, type.lineage] = [entryClass, names];
    this.#byClass.set(entryClass, type);
    return type;
  }
}
