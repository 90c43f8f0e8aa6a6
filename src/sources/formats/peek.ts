export interface Peeked {
  readonly head: Buffer;
  /** Whether the input ended with the head. */
  readonly isWhole: boolean;
  /** The input again, from that byte of the head on. */
  from(offset: number): AsyncIterable<Buffer>;
  /** For a caller that reads no further. */
  close(): Promise<unknown>;
}

const PIECE = 256 * 1024;

/** Reads until `isEnough` says so, given the newest chunk and the size of all. */
export async function peek(
  chunks: AsyncIterable<Buffer>,
  isEnough: (size: number, chunk: Buffer) => boolean,
): Promise<Peeked> {
  const iterator = chunks[Symbol.asyncIterator]();
  const parts: Buffer[] = [];
  let next = await iterator.next();
  for (let size = 0; !next.done; next = await iterator.next()) {
    parts.push(next.value);
    if (isEnough((size += next.value.length), next.value)) break;
  }
  const head = Buffer.concat(parts);
  const isWhole = next.done === true;
  async function* from(offset: number): AsyncGenerator<Buffer> {
    try {
      for (let at = offset; at < head.length; at += PIECE) yield head.subarray(at, at + PIECE);
      if (!isWhole) while (!(next = await iterator.next()).done) yield next.value;
    } finally {
      await iterator.return?.();
    }
  }
  return { head, isWhole, from, close: async () => iterator.return?.() };
}

/** The length of the UTF-8 byte order mark that the bytes begin with, or 0. */
export function bomLength(head: Buffer): number {
  return head.toString('utf8', 0, 3) === '\uFEFF' ? 3 : 0;
}
