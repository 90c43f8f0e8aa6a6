import { SpaceDocument, WriteMultipleError } from 'spaceunit';
import { propertiesOf } from '../entries.js';

/** Answers with the places of the versions that were refused. The answer acknowledges all the others. */
export async function writeVersions(gigaSpace, { type, versions }) {
  try {
    await gigaSpace.writeMultiple(
      versions.map(([id, revision]) => new SpaceDocument(type, propertiesOf(id, revision))),
    );
    return [];
  } catch (error) {
    if (!(error instanceof WriteMultipleError)) throw error;
    return error.failures.map(({ index }) => index);
  }
}
