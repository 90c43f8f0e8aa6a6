import { SpaceDocument, WriteMultipleError } from 'spaceunit';
import { propertiesOf } from '../entries.js';

/** Answers with the place and the reason of each version that was refused. The answer acknowledges all the others. */
export async function writeVersions(gigaSpace, { type, versions }) {
  try {
    await gigaSpace.writeMultiple(
      versions.map(([id, revision]) => new SpaceDocument(type, propertiesOf(id, revision))),
    );
    return [];
  } catch (error) {
    if (!(error instanceof WriteMultipleError)) throw error;
    return error.failures.map(({ index, error }) => ({ index, reason: error.name }));
  }
}
