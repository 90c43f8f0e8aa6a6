export const MAX_LINE_BYTES = 16 * 1024 * 1024;

const NEWLINE = 0x0a;

export interface Line {
  /** Counted from 1. */
  readonly number: number;
  /** Undefined for a line past the limit, which is never held in memory. */
  readonly bytes: Buffer | undefined;
}

/** Yields the lines that each chunk completes, so a fast source gives batches and a slow one is not kept waiting. */
export async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<{ lines: Line[]; bytes: number }> {
  let number = 0;
  let parts: Buffer[] = [];
  let length = 0;

  function append(part: Buffer): void {
    length += part.length;
    if (length > MAX_LINE_BYTES) parts = [];
    else parts.push(part);
  }

  function finish(): Line {
    const bytes = parts.length > 1 ? Buffer.concat(parts) : parts[0];
    parts = [];
    length = 0;
    return { number: ++number, bytes };
  }

  for await (const chunk of chunks) {
    const lines: Line[] = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      append(chunk.subarray(start, end));
      lines.push(finish());
    }
    if (start < chunk.length) append(chunk.subarray(start));
    yield { lines, bytes: chunk.length };
  }
  if (length > 0) yield { lines: [finish()], bytes: 0 };
}
