import { inspect } from 'node:util';
import { labelOf } from '../../query/ids.js';
import { indexName, readerOf } from '../../query/path.js';
import type { Path } from '../../query/syntax.js';
import { UniqueConstraintError } from '../errors.js';
import type { Draft } from './store.js';

export function uniqueViolation(
  entry: Pick<Draft, 'type' | 'id' | 'properties'>,
  rival: Draft,
  paths: readonly Path[],
) {
  const names = indexName(paths);
  const shown = paths.map((path) => inspect(readerOf(path)(entry.properties), { maxStringLength: 100 })).join(', ');
  return new UniqueConstraintError(`${labelOf(entry)} has the same ${names} as ${labelOf(rival)}: ${shown}`);
}
