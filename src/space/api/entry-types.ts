// What the compiler knows of the results of a call. Nothing here exists at run time.
import type { Class } from '../../common/decorators.js';
import type { Decimal } from '../../query/decimal.js';
import type { KnownPath, TypeName, ValueAt } from '../../query/path-types.js';
import type { SQLQuery } from '../../query/sql-query.js';
import type { SpaceDocument } from '../entries/space-document.js';
import type { Aggregations } from './aggregate.js';
import type { QueryByIds } from './id-query.js';

/** The entries that a template yields, cut down to `Paths` or else to the query's own projections. */
export type EntryOf<Q, Paths extends string = string> = Projected<
  WholeEntryOf<Q>,
  string extends Paths ? (Q extends SQLQuery<object, infer Own> | QueryByIds<object, infer Own> ? Own : string) : Paths
>;

/** Any object would also do for a class whose properties are all optional, but that has names. */
type SaysNothing<Q> = object extends Q
  ? [keyof Q] extends [never]
    ? true
    : string extends keyof Q
      ? true
      : false
  : false;

/** A template that says nothing of its entries yields `Untyped`. */
export type WholeEntryOf<Q, Untyped = SpaceDocument> =
  SaysNothing<Q> extends true
    ? Untyped
    : Q extends null | ObjectConstructor
      ? object
      : Q extends SQLQuery<infer T> | QueryByIds<infer T> | Class<infer T> | TypeName<infer T>
        ? [T] extends [never]
          ? Untyped
          : T
        : Q extends SpaceDocument<infer P, infer Inferred>
          ? // The few properties of an example are not all that its matches have.
            [Inferred] extends [never]
            ? string extends keyof P
              ? Untyped
              : SpaceDocument<P>
            : Untyped
          : Q extends string
            ? Untyped
            : Q;

/** `T` with only these paths. It is whole if there are none, or if the compiler cannot see them. */
export type Projected<T, Paths extends string> = string extends Paths
  ? T
  : [Paths] extends [never]
    ? T
    : T extends SpaceDocument<infer P>
      ? SpaceDocument<Picked<P, Paths>>
      : T extends ReadonlyMap<unknown, unknown>
        ? T
        : Picked<T, Paths>;

type Picked<T, Paths extends string> = string extends keyof T
  ? T
  : {
      [Name in keyof T as Name extends FirstStep<Paths> ? Name : never]: Name extends Paths
        ? T[Name]
        : Projected<T[Name], StepsAfter<Name & string, Paths>>;
    };

type FirstStep<Path> = Path extends `\`${infer Name}\`${string}` | `${infer Name}.${string}` ? Name : Path;
type StepsAfter<Name extends string, Path> = Path extends `${Name}.${infer Rest}` ? Rest : never;

/** The options, with projections that `T` has. */
export type Projecting<Options, T, Paths extends string> = Omit<Options, 'projections'> & {
  readonly projections?: readonly KnownPath<T, Paths>[];
};

export interface Grouping<T, Keys> {
  readonly groupBy?: readonly (Keys extends string ? KnownPath<T, Keys> : never)[];
}

/** What aggregations `A` must be, for `T` to have their paths. */
export type KnownAggregations<T, A> = Aggregations & {
  [Name in keyof A]: {
    [Kind in keyof A[Name]]: KnownPath<T, A[Name][Kind] & string> | (Kind extends 'count' ? '*' : never);
  };
};

/** One row of figures over entries of type `T`, or with `Keys` one for each group. */
export type Aggregated<A extends Aggregations, T = unknown, Keys = undefined> = undefined extends Keys
  ? { -readonly [Name in keyof A]: Figure<A[Name], T, null> }
  : ({ -readonly [Name in keyof A]: Figure<A[Name], T, never> } & {
      [Key in Keys & string]: OrNull<ValueAt<T, Key>>;
    })[];

/** A figure over no values is null, except for a count. `Empty` is `never` for a group, which has an entry at least. */
type Figure<A, T, Empty> = A extends { count: string }
  ? number
  : A extends Record<keyof A, infer Path extends string>
    ? Reduced<keyof A, ValueAt<T, Path>> | Empty
    : never;

type Reduced<Kind, Value> = Kind extends 'min' | 'max'
  ? OrNull<Value>
  : unknown extends Value
    ? number | null | (Kind extends 'sum' ? bigint | Decimal : never)
    : OrNull<Value extends null | undefined ? null : [Kind, Value] extends ['sum', bigint | Decimal] ? Value : number>;

type OrNull<Value> = Value extends undefined ? null : Value;
