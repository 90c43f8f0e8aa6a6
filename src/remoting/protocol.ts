// The entries that carry calls. The number in each name is the version of the format.
import type { SpaceTypeOptions } from '../space/entries/types/type-options.js';
import type { Thrown } from './thrown.js';

const TRANSIENT = { idProperty: 'id', routingProperty: 'partition', persist: false } as const;

/** A request that the partition's primary runs. */
export const EXECUTOR_REQUEST = { ...TRANSIENT, typeName: 'spaceunit:call:1' } satisfies SpaceTypeOptions;

/** A request that a polling container hands to an exporter. */
export const EVENT_REQUEST = { ...TRANSIENT, typeName: 'spaceunit:invocation:1' } satisfies SpaceTypeOptions;

export const ANSWER = { ...TRANSIENT, typeName: 'spaceunit:answer:1' } satisfies SpaceTypeOptions;

/** How many milliseconds an answer waits for a caller that may have died. */
export const ANSWER_LEASE = 60_000;

interface Envelope {
  readonly id: string;
  /** From 0. An integer is its own hash, so this is also the routing value. */
  readonly partition: number;
  /** The inbox that waits for the answer. */
  readonly caller: string;
}

export interface Call {
  readonly lookupName: string;
  readonly methodName: string;
  readonly args: readonly unknown[];
  /** When the caller gives up, by its own clock. */
  readonly deadline: number;
  /** False if the caller had no reason to prefer this partition. */
  readonly isRouted: boolean;
}

export interface Request extends Envelope, Call {
  /** It only asks after a request that was sent as a message: see direct.ts. */
  readonly isFollowUp?: true;
}

export interface Outcome {
  readonly value?: unknown;
  readonly thrown?: Thrown;
  /** Nothing has run: by a `@Routing` that only the service's class has, the call belongs in this partition. */
  readonly redirect?: number;
}

export interface Answer extends Envelope, Outcome {}

export function labelOf({ lookupName, methodName }: Pick<Call, 'lookupName' | 'methodName'>): string {
  return `${lookupName}.${methodName}()`;
}

/** The name by which a service is looked up, in which a Java package or a path does not count. */
export function simpleName(name: string): string {
  return name.split(/[.$#]/).at(-1)!;
}
