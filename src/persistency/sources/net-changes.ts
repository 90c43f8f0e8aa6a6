import { getOrAdd } from '../../common/collections.js';
import { differenceOf } from '../../connectors/tables.js';
import { keyOfId } from '../../query/ids.js';
import type { DataChange } from '../sync-endpoint.js';

/** One change for each id, with the effect of all of that id's changes. They come in runs of one type, id property and kind. */
export function netChanges(changes: readonly DataChange[]): DataChange[][] {
  const byType = new Map<string, Map<unknown, number>>();
  const net: (DataChange | undefined)[] = [];
  for (const given of changes) {
    const change = given.operation === 'remove' ? { ...given, changed: [] } : given;
    const places = getOrAdd(byType, change.typeName, () => new Map());
    const place = places.get(keyOfId(change.id));
    if (place === undefined) places.set(keyOfId(change.id), net.push(change) - 1);
    else if (change.operation !== 'remove') net[place] = after(net[place]!, change);
    else {
      // A row is written at its first change and deleted at its last, which suits foreign keys.
      places.set(keyOfId(change.id), net.push(after(net[place]!, change)) - 1);
      net[place] = undefined;
    }
  }
  const runs: DataChange[][] = [];
  for (const change of net.filter((one) => one !== undefined)) {
    const last = runs.at(-1)?.[0];
    const isAlike =
      last?.typeName === change.typeName &&
      last.idProperty === change.idProperty &&
      (last.operation === 'remove') === (change.operation === 'remove');
    if (isAlike) runs.at(-1)!.push(change);
    else runs.push([change]);
  }
  return runs;
}

/** The `unset` and `changed` of the result are relative to the row as it was before both. */
function after(earlier: DataChange, later: DataChange): DataChange {
  // An entry that is taken and written again has changed only where the two differ.
  const step = earlier.operation === 'remove' ? differenceOf(earlier.properties, later.properties) : later;
  const isGone = (name: string) => later.properties[name] === undefined;
  const unset = [...new Set([...earlier.unset, ...step.unset])].filter(isGone);
  const changed =
    earlier.changed &&
    step.changed &&
    [...new Set([...earlier.changed, ...step.changed])].filter((name) => !isGone(name));
  return { ...later, unset, changed };
}
