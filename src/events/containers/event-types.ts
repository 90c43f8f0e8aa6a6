// How a container's template gives its type to the listener and the handlers. Nothing here exists at run time.
import type { WholeEntryOf } from '../../space/api/entry-types.js';
import type { SpaceDocument } from '../../space/entries/space-document.js';
import type { EventExceptionHandler } from './exception-handler.js';
import type { SpaceDataEventListener } from './listener.js';

type Provider<Q> = { getTemplate(): Q | Promise<Q>; template?: object } | DynamicProvider<Q>;
type DynamicProvider<Q> = { getDynamicEventTemplate(): Q | Promise<Q> } | { getDynamicTemplate(): Q | Promise<Q> };

export type DynamicTemplate<Q> = (() => Q | Promise<Q>) | DynamicProvider<Q> | object;

/** What a template says of its entries: `unknown` if nothing. */
type Selected<Q> = Q extends Provider<infer Given> ? WholeEntryOf<Given, unknown> : WholeEntryOf<Q, unknown>;

/** `T`, unless it says no more than `object` does. */
type Known<T, Otherwise> = object extends Required<T> ? Otherwise : T;

/** The entries of a container: what its template `Q` says, or else what its listener or handler is `Declared` to take. */
export type Delivered<Q, Declared> = Known<Selected<Q>, Known<Declared, object extends Q ? object : SpaceDocument>>;

/** What one call is given. If the flag is known only at run time, a function may be declared for either form. */
export type Data<Entry, AsArray> = [AsArray] extends [true]
  ? Entry[]
  : [boolean, AsArray] extends [AsArray, boolean]
    ? Entry & Entry[]
    : Entry;

/** Only `onEvent` can be checked on an object. The symbol keeps a function that does not fit from passing as an object. */
export type Listener<Event> =
  | SpaceDataEventListener<Event>
  | (object & { onEvent?: SpaceDataEventListener<Event>; [Symbol.hasInstance]?: never })
  | { onEvent?: SpaceDataEventListener<Event>; [member: string]: unknown };

export type ExceptionHandling<Event> = EventExceptionHandler<Event> | EventExceptionHandler<Event>['onException'];

/** A container's options, with those that depend on its template replaced. */
export type Typed<Options, Q, Event, Own> = Omit<
  Options,
  'template' | 'dynamicTemplate' | 'exceptionHandler' | keyof Own
> &
  Own & {
    template?: Q | null;
    dynamicTemplate?: 'dynamicTemplate' extends keyof Options ? DynamicTemplate<Q> : never;
    exceptionHandler?: ExceptionHandling<NoInfer<Event>>;
  };

export type TypedListening<Options, Q, Event, AsArray> = Typed<
  Options,
  Q,
  Event,
  { listener: Listener<Event> | AnyListener<Event>; passArrayAsIs?: AsArray }
>;

/** Where nothing is known, as in a subclass's call of `super`, a listener may be declared for any object, as a method may. */
type AnyListener<Event> = [keyof Event] extends [never]
  ? { method(...args: Parameters<SpaceDataEventListener<object>>): unknown }['method']
  : never;

declare const GIVEN: unique symbol;

/** A configurer's methods return `this & Given<…>`, so that later calls in the chain know what earlier ones were given. */
export interface Given<Name extends 'template' | 'declared' | 'asArray', Value> {
  readonly [GIVEN]: Record<Name, Value>;
}

type Recall<Configurer, Name extends 'template' | 'declared' | 'asArray'> =
  Configurer extends Given<Name, infer Value> ? Value : unknown;

export type EntryIn<Configurer, Declared = Recall<Configurer, 'declared'>> = Delivered<
  Recall<Configurer, 'template'>,
  Declared
>;

export type DataIn<Configurer, Declared> = Data<
  EntryIn<Configurer, Declared>,
  Configurer extends { archiveHandler: unknown } ? true : Recall<Configurer, 'asArray'>
>;

/** `never` if a listener or handler that was given before the template does not take its entries. */
export type Fitting<Q, Configurer> = [Known<Selected<Q>, never>] extends [Recall<Configurer, 'declared'>]
  ? unknown
  : never;
