// Paths as the compiler sees them. Nothing here exists at run time.

declare const ENTRY: unique symbol;

/** A type name that tells the compiler what its entries are. */
export type TypeName<Entry> = string & { readonly [ENTRY]: Entry };

/** A type name that does not. */
export type PlainName = string & { readonly [ENTRY]?: never };

/** The value at a path. It is `unknown` where the type does not say, and has no value but `undefined` if there is no such path. */
export type ValueAt<T, Path extends string> = string extends Path
  ? unknown
  : Path extends `${string}\`${string}`
    ? unknown
    : Path extends `${infer First}.${infer Rest}`
      ? ValueAt<ValueAt<T, First>, Rest>
      : Path extends `${infer Collection}[*]`
        ? ElementOf<ValueAt<T, Collection>>
        : MemberOf<T, Path>;

/** The path if `T` has it. If not, the properties that `T` does have, so that the compiler's error lists them. */
export type KnownPath<T, Path extends string> = string extends Path
  ? Path
  : Path extends unknown
    ? [NonNullable<ValueAt<T, Path>>] extends [never]
      ? Exclude<keyof PropertiesOf<T> & string, Path>
      : Path
    : never;

type PropertiesOf<T> = T extends { typeName: string; properties: infer P extends object } ? P : T;

type MemberOf<T, Name> = T extends ReadonlyMap<unknown, infer Value> ? Value | undefined : Own<PropertiesOf<T>, Name>;

// An entry has no methods of its own to query.
type Own<T, Name> = T extends null | undefined
  ? undefined
  : [keyof T] extends [never]
    ? unknown
    : T extends object
      ? Exclude<T[Name & keyof T], Function> | (Name extends keyof T ? never : undefined)
      : undefined;

type ElementOf<T> = unknown extends T
  ? unknown
  : T extends Iterable<infer Element> & object
    ? Element | undefined
    : never;
