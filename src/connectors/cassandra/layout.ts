import { type DeclaredId, GENERATED_ID } from '../../query/ids.js';
import { FORMAT } from '../shared/archive-layout.js';
import { ID_KIND, LATEST_FORMAT, type TableDefinition } from './definition.js';
import type { KeyType } from './id-kinds.js';
import type { TimeKey } from './options.js';
import { bucketTypeFor } from './time-buckets.js';
import { typeNamed } from './values.js';

type Layout = Pick<TableDefinition, 'format' | 'columns' | 'partitionKey' | 'clusteringKey'>;

/** The key of a new table, which is all that it has at first. */
export function layoutOf(declaredId: DeclaredId, idTypes: readonly KeyType[], timeKey: TimeKey | undefined): Layout {
  const id = declaredId ?? [GENERATED_ID, ID_KIND];
  const columns = id.map((name, place) => ({ name, type: typeNamed(idTypes[place]!) }));
  if (timeKey) {
    const { column, property, bucket } = timeKey;
    if (!id.includes(column)) columns.push({ name: column, type: typeNamed(bucketTypeFor(bucket)) });
    if (!id.includes(property)) columns.push({ name: property, type: typeNamed('timestamp') });
    const clusteringKey = [property, ...id.filter((name) => name !== property && name !== column)];
    return { format: LATEST_FORMAT, columns, partitionKey: [column], clusteringKey };
  }
  // All of a compound id is the partition key, as the entries that share a first part may be too many for one.
  if (declaredId) return { format: FORMAT, columns, partitionKey: declaredId, clusteringKey: [] };
  return { format: LATEST_FORMAT, columns, partitionKey: [GENERATED_ID], clusteringKey: [ID_KIND] };
}
