import type { EmbeddedSpace } from '../space/api/embedded-space.js';
import { classNamed } from '../space/entries/graph/classes.js';
import type { DataChange } from './sync-endpoint.js';

/** What an endpoint may ask about a type. */
export interface ChangedType {
  readonly typeName: string;
  readonly idProperty: string;
  readonly routingProperty: string;
  readonly isClass: boolean;
}

/** Changes with all that is needed to hand them to an endpoint in another process. */
export interface ChangeBatch {
  readonly spaceName: string;
  /** From 1. */
  readonly partition: number;
  readonly types: readonly ChangedType[];
  readonly changes: readonly DataChange[];
}

export function batchOf(space: EmbeddedSpace, changes: readonly DataChange[]): ChangeBatch {
  const { name, instance, types } = space;
  const oneOfEach = new Map(changes.map((change) => [change.typeName, change]));
  return {
    spaceName: name,
    partition: instance,
    types: [...oneOfEach.values()].map(({ typeName, idProperty }) => {
      const type = types.of(typeName);
      const isClass = (type.class ?? classNamed(typeName)) !== undefined;
      return { typeName, idProperty, routingProperty: type.routingProperty ?? idProperty, isClass };
    }),
    changes,
  };
}
