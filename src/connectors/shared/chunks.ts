/** Cuts a list into the parts that go into one request each. `fits` says whether a part may take another item. */
export function chunksOf<T>(
  items: Iterable<T>,
  mostBytes: number,
  bytesOf: (item: T) => number,
  fits: (chunk: readonly T[], item: T) => boolean,
): T[][] {
  const chunks: T[][] = [];
  let bytes = 0;
  for (const item of items) {
    const [chunk, size] = [chunks.at(-1), bytesOf(item)];
    if (chunk && (bytes += size) <= mostBytes && fits(chunk, item)) chunk.push(item);
    else [chunks[chunks.length], bytes] = [[item], size];
  }
  return chunks;
}

/** About what some plain values take in a request. */
export function bytesIn(values: Iterable<unknown>): number {
  let bytes = 0;
  for (const value of values) bytes += typeof value === 'string' || value instanceof Uint8Array ? value.length : 8;
  return bytes;
}
