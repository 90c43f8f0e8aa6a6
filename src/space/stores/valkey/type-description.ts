import { indexName } from '../../../query/path.js';
import type { Path } from '../../../query/syntax.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import type { SpaceTypeOptions } from '../../entries/types/type-options.js';
import type { TypeRegistry } from '../../entries/types/type-registry.js';
import type { IndexDescription } from './table.js';

/** A type as the grid records it. Indexes are only ever appended, since their places are in the keys. */
export interface TypeDescription extends SpaceTypeOptions, Pick<SpaceType, 'lineage'> {
  /** The declared one. The parts of a compound id have commas between them. */
  readonly idProperty?: string;
  readonly idGeneration: 'declared' | undefined;
  readonly indexes: readonly IndexDescription[];
}

export const WRITE_ORDER: IndexDescription = { paths: [], unique: false, ready: true };

export function parseDescription(json: string): TypeDescription {
  const description = JSON.parse(json) as TypeDescription;
  // Format 1 says `implied` of a type that declares no id, and whose entries were given an `_id`.
  const isImplied = (description.idGeneration as string) === 'implied';
  return isImplied ? { ...description, idProperty: undefined, idGeneration: undefined } : description;
}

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

/** Why the entries that a partition may have of a type would be out of place under this process's declaration. */
export function objectionTo(
  type: SpaceType,
  stored: TypeDescription,
  keyedBy: readonly string[],
  isPartitioned: boolean,
): string | undefined {
  const { name, declaredId, routingProperty } = type;
  const ids = stored.idProperty === undefined ? keyedBy : [stored.idProperty];
  const declared = declaredId?.join(', ');
  const other = declared && ids.find((id) => id !== declared);
  if (other) return `The id property of ${name} is "${other}" in this space, and cannot become "${declared}"`;
  const isRerouted = routingProperty && !stored.routingProperty && ids.some((id) => id !== routingProperty);
  return isPartitioned && isRerouted ? `The routing property of ${name} cannot change while it has entries` : undefined;
}

/** Throws if this process has declared the type otherwise. */
export function learnType(types: TypeRegistry, { idGeneration, lineage, ...options }: TypeDescription): void {
  const type = types.declare({ ...options, indexes: [], autoGenerateId: idGeneration === 'declared' });
  if (!type.class && lineage.length > type.lineage.length) type.lineage = lineage;
}
