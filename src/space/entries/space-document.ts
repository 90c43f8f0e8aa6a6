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
  readonly typeName: string;
  readonly properties: P;
  /** Set on documents of a type with optimistic locking. A write is refused unless this is still the latest. */
  declare version?: number;

  constructor(typeName: TypeName<SpaceDocument<P>>, properties?: NoInfer<P>);
  constructor(typeName: PlainName, properties?: P | Inferred);
  /** As in Java, with `setTypeName` to follow. */
  constructor();
  constructor(typeName?: string, properties: P = {} as P) {
    this.typeName = typeName!;
    // Java's maps are often ported as they are, and as a template one would match everything.
    this.properties = properties instanceof Map ? (Object.fromEntries(properties) as P) : properties;
  }

  getTypeName(): string {
    return this.typeName;
  }

  setTypeName(typeName: string): this {
    return Object.assign(this, { typeName });
  }

  /** 0 if it has none. */
  getVersion(): number {
    return this.version ?? 0;
  }

  setVersion(version: number): this {
    return Object.assign(this, { version });
  }

  getProperties(): P {
    return this.properties;
  }

  containsProperty(name: string): boolean {
    return Object.hasOwn(this.properties, name);
  }

  addProperties(properties: Partial<P> | ReadonlyMap<string, unknown>): this {
    const pairs = properties instanceof Map ? [...properties] : Object.entries(properties);
    for (const [name, value] of pairs) this.setProperty(name as keyof P & string, value as never);
    return this;
  }

  /** Returns the value that it had. */
  removeProperty<K extends keyof P & string>(name: K): P[K] {
    const value = this.getProperty(name);
    Reflect.deleteProperty(this.properties, name);
    return value;
  }

  getProperty<K extends keyof P & string>(name: K): P[K] {
    return (Object.hasOwn(this.properties, name) ? this.properties[name] : undefined) as P[K];
  }

  setProperty<K extends keyof P & string>(name: K, value: P[K]): this {
    // Plain assignment would take `__proto__` for the prototype.
    Object.defineProperty(this.properties, name, { value, enumerable: true, writable: true, configurable: true });
    return this;
  }
}
