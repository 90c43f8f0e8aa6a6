import { differenceOf, type RecordedChange } from '../../../connectors/tables.js';
import type { Properties } from '../../../query/syntax.js';
import { changeBetween } from '../outbox.js';
import type { TypeRegistry } from '../../entries/types/type-registry.js';
import { FIRST_SHAPE, setStoredShape, shapeOf } from '../../entries/upgrades/shape.js';
import { upgradedProperties } from '../../entries/upgrades/upgrade.js';
import { decodeAsStored } from './record.js';

/** The change in an entry of the outbox. A server cannot read an entry, and so keeps the records on either side of it. */
export function changeIn(properties: Properties, types: TypeRegistry): RecordedChange {
  if (properties.change)
    return upgradedChange(properties.change as RecordedChange, properties.shape as string | undefined, types);
  const type = types.of(properties.typeName as string);
  const [before, after] = [properties.before, properties.after].map((record) =>
    record ? decodeAsStored(record as string, type) : undefined,
  );
  const change = upgradedChange(changeBetween(before, after), shapeOf((after ?? before)!), types);
  // Between two shapes, a difference says nothing of the row.
  const isWhole = properties.whole || (before && after && shapeOf(before) !== shapeOf(after));
  if (!isWhole) return change;
  const unset = before && after ? differenceOf(upgradedProperties(before), change.properties).unset : change.unset;
  return { ...change, unset, changed: undefined };
}

/** The row may lack what the upgrade has added, so every property of an upgraded change counts as changed. */
function upgradedChange(change: RecordedChange, shape: string | undefined, types: TypeRegistry): RecordedChange {
  setStoredShape(change.properties, shape ?? FIRST_SHAPE);
  const properties = upgradedProperties({ ...change, type: types.of(change.typeName) });
  if (properties === change.properties) return change;
  return { ...change, properties, changed: undefined, unset: change.unset.filter((name) => !(name in properties)) };
}
