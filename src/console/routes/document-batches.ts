import { isUtf8 } from 'node:buffer';
import { sum } from '../../common/collections.js';
import { messageOf } from '../../common/errors.js';
import { memory } from '../../common/memory-budget.js';
import { type Format, readRecords } from '../../sources/formats/formats.js';
import { parseData } from '../../sources/formats/json-value.js';
import { checkParsedSize, MOST_PER_BYTE, parsedSize } from '../../sources/formats/parsed-size.js';
import { peek } from '../../sources/formats/peek.js';
import { type FileRecord, MAX_RECORD_BYTES, type ReadOptions } from '../../sources/formats/records.js';
import { ApiError, badRequest } from '../api-error.js';
import { parseBody, type Request } from '../http/route.js';
import { inMiB } from '../limits.js';

export const LINES_TYPE = 'application/x-ndjson';
export const ADVICE = ` For JSON Lines, send "Content-Type: ${LINES_TYPE}".`;
/** The most input that is turned into records at once. */
const PIECE = 64 * 1024;
/** So much of a record may arrive before memory is reserved for the rest. */
const FREE_BYTES = 4 * PIECE;

type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;
type Batches = AsyncIterable<FileRecord[]> | Iterable<FileRecord[]>;

/**
 * The records of a body. The request holds memory for each batch until the next is asked for, and waits for it
 * beforehand, while it reads no further.
 */
export async function batchesOf(
  request: Request,
  format: Format,
  options: ReadOptions,
  chunks: Chunks,
): Promise<Batches> {
  if (format !== 'json') return streamed(request, format, options, chunks);

  // A body within the limit is parsed before anything is written, so that a malformed one writes nothing.
  const input = await peek(buffered(request, chunks), (size) => size > MAX_RECORD_BYTES);
  const isArray = /^\s*\[/.test(input.head.toString('utf8', 0, 1024));
  if (!input.isWhole) {
    if (isArray) return streamed(request, format, options, input.from(0), true);
    await input.close();
    throw new ApiError('too-large', `A document is larger than ${inMiB(MAX_RECORD_BYTES)}.${ADVICE}`);
  }
  const size = parsedSize(input.head);
  if (isArray && size > memory.requests.limit) {
    // The heap cannot take all of it at once, so it is read twice.
    if (!isUtf8(input.head)) throw badRequest('The body is not UTF-8 text.');
    for await (const batch of streamed(request, format, options, input.from(0), true)) batch.forEach(checkRecord);
    return streamed(request, format, options, input.from(0), true);
  }
  checkParsedSize(input.head);
  await request.parsed.hold(size);
  const body = parseBody(input.head, ADVICE);
  if (typeof body !== 'object' || body === null) throw badRequest('The body is a JSON object, or an array of them.');
  const records = [body].flat().map((data: unknown, at): FileRecord => {
    const position = at + 1;
    return typeof data === 'object' && data !== null ? { position, data } : { position, problem: 'not a JSON object' };
  });
  return [records];
}

/** For a body that is kept as it arrives. All that it may need is reserved at once, as a part would be of no use. */
async function* buffered(request: Request, chunks: Chunks): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of chunks) {
    if (size <= FREE_BYTES && (size += chunk.length) > FREE_BYTES) await holdRaw(request);
    yield chunk;
  }
}

/** `isKept` says that the start of the body stays in memory to the end. */
async function* streamed(request: Request, format: Format, options: ReadOptions, chunks: Chunks, isKept = false) {
  /** The bytes since the last record ended. */
  let unfinished = 0;

  async function* pieces(): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length; at += PIECE) {
        const piece = chunk.subarray(at, at + PIECE);
        if ((unfinished += piece.length) > FREE_BYTES) await holdRaw(request);
        await request.parsed.hold(MOST_PER_BYTE * piece.length);
        yield piece;
        request.parsed.release();
      }
    }
  }

  for await (const batch of readRecords(format, pieces(), options)) {
    if (batch.length === 0) continue;
    await request.parsed.hold(sum(batch, sizeOf));
    yield batch;
    // The reader would keep them alive for as long as its client is silent.
    batch.length = unfinished = 0;
    if (!isKept) request.raw.release();
  }
}

function holdRaw(request: Request): Promise<void> | undefined {
  return request.raw.hold(Math.min(request.length ?? Infinity, MAX_RECORD_BYTES), memory.bodies);
}

function sizeOf(record: FileRecord): number {
  if ('cells' in record) return sum(record.cells, (cell) => MOST_PER_BYTE + 2 * cell.length);
  return 'data' in record && record.data instanceof Uint8Array ? parsedSize(record.data) : 0;
}

function checkRecord(record: FileRecord): void {
  if (!('data' in record && Buffer.isBuffer(record.data))) return;
  checkParsedSize(record.data);
  try {
    parseData(record.data.toString());
  } catch (error) {
    throw badRequest(`The body cannot be read: at ${record.position}, ${messageOf(error)}.`);
  }
}
