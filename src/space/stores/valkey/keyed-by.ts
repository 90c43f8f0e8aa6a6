import type { SpaceType } from '../../entries/types/space-type.js';

const reports = new WeakMap<SpaceType, Map<object, readonly string[]>>();

/** Makes a type's `keyedBy` the sum of what each partition last said of its entries. */
export function reportKeyedBy(type: SpaceType, partition: object, properties: readonly string[]): void {
  const byPartition = reports.get(type) ?? new Map<object, readonly string[]>();
  reports.set(type, byPartition.set(partition, properties));
  type.keyedBy.clear();
  for (const property of [...byPartition.values()].flat()) type.keyedBy.add(property);
}
