import type { PlainName, TypeName } from '../../query/path-types.js';

/** Names a document type with its properties. At run time the result is the name. */
export function documentType<P extends object>(name: string): TypeName<SpaceDocument<P>> {
  return name as TypeName<SpaceDocument<P>>;
}

/**
 * An entry whose type is a name and whose properties need no class.
 * The compiler fills in `Inferred` when it takes `P` from the values given, so that `P` may be only part of the type.
 */
export class SpaceDocument<P extends object = Record<string, unknown>, Inferred extends object = never> {
  /** Set on documents of a type with optimistic locking. A write is refused unless this is still the latest. */
  declare version?: number;

  constructor(typeName: TypeName<SpaceDocument<P>>, properties?: NoInfer<P>);
  constructor(typeName: PlainName, properties?: P | Inferred);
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
