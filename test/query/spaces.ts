import { SpaceDocument, SQLQuery } from 'spaceunit';
import { openSpace } from '../support/spaces.js';

/** Runs `work` on a fresh space that has the type `Row`, keyed by `id`. */
export async function withRows(indexes, work, open = openSpace) {
  const { space, gigaSpace } = await open({ types: [{ typeName: 'Row', idProperty: 'id', indexes }] });
  try {
    return await work(gigaSpace);
  } finally {
    await space.destroy();
  }
}

export const row = (properties) => new SpaceDocument('Row', properties);

export const idsOf = (documents) => documents.map((document) => document.properties.id);

/** The positions of the rows that a clause selects: ascending, unless the clause orders them. */
export function select(rows, where, ...parameters) {
  return withRows([], async (gigaSpace) => {
    await gigaSpace.writeMultiple(rows.map((properties, id) => row({ id, ...properties })));
    const ids = idsOf(await gigaSpace.readMultiple(new SQLQuery('Row', where, ...parameters)));
    return /order by/i.test(where) ? ids : ids.sort(ascending);
  });
}

export const ascending = (a, b) => a - b;
