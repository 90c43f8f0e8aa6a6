import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Line, linesOf, MAX_LINE_BYTES } from '../../unit/feed/lines.js';
import type { Batch, BatchOutcome } from '../agent/agent.js';
import { ApiError, problemOf, badRequest } from '../api-error.js';
import type { WriteReport } from '../api-types.js';
import { JSON_TYPE, type Request, type Route } from '../http/route.js';
import { inMiB, LIMITS } from '../limits.js';

const LINES_TYPE = 'application/x-ndjson';
const LINES_TYPES = new Set([
  LINES_TYPE,
  'application/ndjson',
  'application/jsonl',
  'application/jsonlines',
  'application/x-jsonlines',
]);
const ADVICE = ` For JSON Lines, of any size, send "Content-Type: ${LINES_TYPE}".`;
const BATCH_SIZE = 500;

export const DOCUMENTS: readonly Route[] = [
  { method: 'POST', path: '/api/documents/*', parameters: ['timeout'], answer: write },
];

/** Reads no further while a batch waits for room, so a full space slows the client down. */
async function write(request: Request): Promise<WriteReport> {
  request.controller.checkReady();
  const timeout = request.number('timeout', LIMITS.writeTimeout.usual, LIMITS.writeTimeout.most);
  const batches = await batchesOf(request);
  const report = { written: 0, rejected: 0, rejections: [] as { at: number; message: string }[] };
  let resumeAt = 1;

  function note({ written, failures }: BatchOutcome): void {
    report.written += written;
    for (const { line, code, message } of failures) {
      if (code === 'space-full' || code === 'unavailable') {
        resumeAt = line;
        throw new ApiError(code, message);
      }
      if (report.rejected++ < LIMITS.rejections) report.rejections.push({ at: line, message });
    }
  }

  try {
    for await (const batch of batches) {
      note(await request.controller.anyAgent().write(request.name, batch, timeout));
      resumeAt += batch.length;
    }
  } catch (error) {
    const { code, message } = problemOf(error);
    throw new ApiError(code, message, { ...report, resumeAt });
  }
  const [first] = report.rejections;
  if (!first) return report;
  const message = `${report.rejected} of ${report.rejected + report.written} documents were not written. The first, at ${first.at}: ${first.message}`;
  throw new ApiError('rejected', message, report);
}

async function batchesOf(request: Request): Promise<AsyncIterable<Batch> | Iterable<Batch>> {
  if (LINES_TYPES.has(request.mediaType)) return batchesOfLines(request.chunks());
  if (request.mediaType !== JSON_TYPE) {
    throw new ApiError(
      'unsupported-media-type',
      `For one document or an array, send "Content-Type: ${JSON_TYPE}".${ADVICE}`,
    );
  }
  const body = await request.json(LIMITS.documentBytes, ADVICE);
  if (typeof body !== 'object' || body === null) throw badRequest('The body is a JSON object, or an array of them.');
  const values = [body].flat().map((value: unknown, at) => ({ number: at + 1, value }));
  return Array.from({ length: Math.ceil(values.length / BATCH_SIZE) }, (_, at) =>
    values.slice(at * BATCH_SIZE, (at + 1) * BATCH_SIZE),
  );
}

/** A line past the limit ends the request at once, as its end may never come. */
async function* batchesOfLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<Line[]> {
  let unfinished = 0;
  for await (const { lines, bytes } of linesOf(chunks)) {
    unfinished = lines.length > 0 ? 0 : unfinished + bytes;
    // Only the first line of a chunk can be longer than the chunk.
    if (unfinished > MAX_LINE_BYTES || (lines[0] && !lines[0].bytes)) {
      throw new ApiError('too-large', `A line is longer than ${inMiB(MAX_LINE_BYTES)}.`);
    }
    if (lines.length > 0) yield lines;
    // A client that is always ready would otherwise give the containers no turn.
    await nextTurn();
  }
}
