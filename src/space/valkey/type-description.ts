import { indexName } from '../../query/path.js';
import type { Path } from '../../query/syntax.js';
import type { SpaceType } from '../types/space-type.js';
import type { SpaceTypeOptions } from '../types/type-options.js';
import type { TypeRegistry } from '../types/type-registry.js';
import type { IndexDescription } from './table.js';

/** A type as the grid records it. Indexes are only ever appended, since their places are in the keys. */
export interface TypeDescription extends SpaceTypeOptions, Pick<SpaceType, 'lineage'> {
  readonly idProperty?: string;
  readonly idGeneration: 'declared' | 'implied' | undefined;
  readonly indexes: readonly IndexDescription[];
}

const WRITE_ORDER: IndexDescription = { paths: [], unique: false, ready: true };

export function describeType(type: SpaceType, stored: TypeDescription | undefined): TypeDescription {
  const { name: typeName, declaredId, autoGenerateId, routingProperty, versionProperty, optimisticLock, fifo } = type;
  const fifoGroupingProperty = type.groupPath?.text;
  // Records learn their group while its index is built.
  const regrouped = (index: IndexDescription): boolean =>
    fifoGroupingProperty !== stored?.fifoGroupingProperty && index.paths.join(', ') === fifoGroupingProperty;
  return {
    typeName,
    idProperty: declaredId?.join(', '),
    idGeneration: stored?.idGeneration === 'declared' || autoGenerateId ? 'declared' : undefined,
    routingProperty,
    versionProperty,
    optimisticLock,
    persist: type.persist ? undefined : false,
    fifo,
    fifoGroupingProperty,
    lineage: stored && stored.lineage.length >= type.lineage.length ? stored.lineage : type.lineage,
    indexes: (stored?.indexes ?? [WRITE_ORDER]).map((index) => (regrouped(index) ? { ...index, ready: false } : index)),
  };
}

export function withIndex(description: TypeDescription, paths: readonly Path[], unique: boolean): TypeDescription {
  const { indexes } = description;
  const place = indexes.findIndex((index) => index.paths.join(', ') === indexName(paths));
  if (place >= 0 && (indexes[place]!.unique || !unique)) return description;
  const index = { paths: paths.map(({ text }) => text), unique, ready: false };
  return { ...description, indexes: place < 0 ? [...indexes, index] : indexes.with(place, index) };
}

/** Throws if this process has declared the type otherwise. */
export function learnType(types: TypeRegistry, { idGeneration, lineage, ...options }: TypeDescription): void {
  const type = types.declare({ ...options, indexes: [], autoGenerateId: idGeneration === 'declared' });
  if (!type.class && lineage.length > type.lineage.length) type.lineage = lineage;
}
