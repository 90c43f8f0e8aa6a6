import { isDeepStrictEqual } from 'node:util';
import { isPoison, propertiesOf } from './entries.js';

/** What an audit can find. A sound run has none of any. */
export const FINDINGS = {
  missing: 'Acknowledged, but neither archived nor parked as poison',
  stale: 'Archived in an older version than was acknowledged',
  altered: 'Archived in a form that nobody wrote',
  outOfOrder: 'Archived after a later entry of its FIFO group',
  wronglyParked: 'Parked, though not poison',
};

/** Compares the archives, as their plain drivers read them, with the ledgers. Each finding lists its entries. */
export async function audit(rig, ledgers, leftovers) {
  const findings = Object.fromEntries(Object.keys(FINDINGS).map((finding) => [finding, []]));
  let rows = 0;
  const copies = rig.streams.flatMap((one) => (one.alsoIn ? [one, { ...one, archive: one.alsoIn }] : one));
  for (const { type, storedAs = type, archive, grouped } of copies) {
    const { sent, acknowledged } = ledgers[type];
    const note = (finding, id) => findings[finding].push(`${type} ${id}`);
    const unseen = new Set(acknowledged.keys());
    const lastOfGroup = new Map();

    for await (const { Side: _, ...row } of rig.processes[archive].rowsOf(storedAs)) {
      const { Id: id, Revision: revision, Group: group } = row;
      rows++;
      unseen.delete(id);
      if (!(revision <= sent.get(id)) || !isDeepStrictEqual(row, propertiesOf(id, revision))) note('altered', id);
      else if (revision < acknowledged.get(id)) note('stale', id);
      if (grouped && id < lastOfGroup.get(group)) note('outOfOrder', id);
      lastOfGroup.set(group, id);
    }
    for (const id of leftovers[type].parked) {
      if (isPoison(id)) unseen.delete(id);
      else note('wronglyParked', id);
    }
    for (const id of unseen) note('missing', id);
  }
  return { rows, findings };
}
