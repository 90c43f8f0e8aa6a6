/** Entries that are only on disk come back to memory when they are taken. */
const BATCH_BYTES = 2 ** 21;

/** Divides entries into batches of at most `size`, each small enough for one take. */
export function* batchesOf<T extends { readonly bytes: number }>(entries: Iterable<T>, size: number): Generator<T[]> {
  const batch: T[] = [];
  let bytes = 0;
  for (const entry of entries) {
    bytes += entry.bytes;
    if (batch.push(entry) < size && bytes < BATCH_BYTES) continue;
    bytes = 0;
    yield batch.splice(0);
  }
  if (batch.length > 0) yield batch;
}
