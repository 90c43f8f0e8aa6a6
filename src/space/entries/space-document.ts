import type { Properties } from '../../query/syntax.js';

/** An entry whose type is a name and whose properties need no class. */
export class SpaceDocument<P extends object = Properties> {
  /** Set on documents of a type with optimistic locking. A write is refused unless this is still the latest. */
  declare version?: number;

  constructor(
    readonly typeName: string,
    readonly properties: P = {} as P,
  ) {}

  getProperty<K extends keyof P & string>(name: K): P[K] {
    return (Object.hasOwn(this.properties, name) ? this.properties[name] : undefined) as P[K];
  }

  setProperty<K extends keyof P & string>(name: K, value: P[K]): this {
    // Plain assignment would take `__proto__` for the prototype.
    Object.defineProperty(this.properties, name, { value, enumerable: true, writable: true, configurable: true });
    return this;
  }
}
