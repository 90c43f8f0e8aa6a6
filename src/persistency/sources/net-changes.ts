import { getOrAdd } from '../../common/collections.js';
import { keyOfId } from '../../query/ids.js';
import type { DataChange } from '../sync-endpoint.js';

/** One change for each id, with the effect of all of that id's changes. They come in runs of one type, id property and kind. */
export function netChanges(changes: readonly DataChange[]): DataChange[][] {
  const byType = new Map<string, Map<unknown, number>>();
  const net: (DataChange | undefined)[] = [];
  for (const change of changes) {
    const places = getOrAdd(byType, change.typeName, () => new Map());
    const place = places.get(keyOfId(change.id));
    if (place === undefined) places.set(keyOfId(change.id), net.push(change) - 1);
    else if (change.operation !== 'remove') net[place] = after(net[place]!, change);
    else {
      // A row is written at its first change and deleted at its last, which suits foreign keys.
      net[place] = undefined;
      places.set(keyOfId(change.id), net.push(change) - 1);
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

function after(earlier: DataChange, later: DataChange): DataChange {
  const gone = earlier.operation === 'remove' ? Object.keys(earlier.properties) : [];
  const unset = new Set([...earlier.unset, ...gone, ...later.unset]);
  return { ...later, unset: [...unset].filter((name) => later.properties[name] === undefined) };
}
