// What a chaos run writes. An entry's content follows from its id and revision, so the audit can check every property.

/** The types in unit/pu.xml, and the archive, or the two, that each goes to. */
export const STREAMS = [
  { type: 'Tweet', archive: 'MongoDB' },
  { type: 'Reading', archive: 'Cassandra', alsoIn: 'MongoDB' },
  { type: 'Step', archive: 'MongoDB', grouped: true },
  { type: 'Trade', archive: 'S3' },
  { type: 'Payment', archive: 'PostgreSQL' },
];

/**
 * Those in grid-unit/pu.xml. An Order is `storedAs` a copy that a listener writes to the other partition. An Account
 * stays in the space, and is written behind.
 */
export const GRID_STREAMS = [
  ...STREAMS,
  { type: 'Order', storedAs: 'OrderCopy', archive: 'MongoDB' },
  { type: 'Account', archive: 'MongoDB', writtenBehind: true },
];

/** Each writer has the ids that leave its number as the remainder, and so FIFO groups of its own. */
export const WRITERS = 2;
const GROUPS = WRITERS * 16;

export const isPoison = (id) => id % 4999 === 100;

export function propertiesOf(id, revision) {
  return {
    Id: id,
    Revision: revision,
    // A parked entry holds back its group, so poison has groups of its own.
    Group: isPoison(id) ? `poison ${id}` : `group ${id % GROUPS}`,
    // No archive takes half of a surrogate pair.
    Text: isPoison(id) ? '\ud800' : `Revision ${revision} of entry ${id}. `.repeat(6),
    // Gives away a row that is a blend of two revisions.
    ...(revision % 2 === 1 && { Odd: `only in revision ${revision}` }),
  };
}
