import { getOrAdd } from '../common/collections.js';
import type { Class } from '../common/decorators.js';
import { nameOfClass } from '../space/entries/graph/classes.js';

/** Units in one process may each have a copy of a class. This gives what one receives the classes of its own. */
export class OwnClasses {
  readonly #prototypes = new WeakMap<Class, Promise<object>>();

  /** `find` gives the unit's class of a name, if it has one. */
  constructor(private readonly find: (name: string) => Promise<Class | undefined>) {}

  /** Changes the objects in place, so `value` must be the receiver's own copy. */
  async applyTo(value: unknown): Promise<void> {
    // A set's loop also visits what is added on the way.
    const objects = new Set<object>();
    const add = (one: unknown) => typeof one === 'object' && one && !ArrayBuffer.isView(one) && objects.add(one);
    add(value);
    for (const object of objects) {
      const members = object instanceof Map || object instanceof Set ? [...object] : Object.values(object);
      members.forEach(add);
      const type = (Object.getPrototypeOf(object) as object | null)?.constructor as Class | undefined;
      if (!type?.name || Reflect.get(globalThis, type.name) === type) continue;
      Object.setPrototypeOf(object, await getOrAdd(this.#prototypes, type, () => this.#prototypeFor(type)));
    }
  }

  async #prototypeFor(type: Class): Promise<object> {
    const own = await this.find(type.name);
    return (own && nameOfClass(own) === nameOfClass(type) ? own : type).prototype as object;
  }
}
