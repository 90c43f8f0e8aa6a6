import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Format, readRecords } from '../../sources/formats/formats.js';
import { peek } from '../../sources/formats/peek.js';
import { type DecimalMark, type FileRecord, MAX_RECORD_BYTES } from '../../sources/formats/records.js';
import type { BatchOutcome } from '../agent/agent.js';
import { ApiError, problemOf, badRequest } from '../api-error.js';
import type { WriteReport } from '../api-types.js';
import { JSON_TYPE, parseBody, type Request, type Route } from '../http/route.js';
import { inMiB, LIMITS } from '../limits.js';

const LINES_TYPE = 'application/x-ndjson';
const FORMAT_OF = new Map<string, Format>([
  [JSON_TYPE, 'json'],
  [LINES_TYPE, 'jsonl'],
  ['application/ndjson', 'jsonl'],
  ['application/jsonl', 'jsonl'],
  ['application/jsonlines', 'jsonl'],
  ['application/x-jsonlines', 'jsonl'],
  ['text/csv', 'csv'],
  ['text/tab-separated-values', 'tsv'],
]);
const ADVICE = ` For JSON Lines, send "Content-Type: ${LINES_TYPE}".`;
const BATCH_SIZE = 500;

export const DOCUMENTS: readonly Route[] = [
  { method: 'POST', path: '/api/documents/*', parameters: ['timeout', 'decimal'], answer: write },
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
    for (const { position, code, message } of failures) {
      if (code === 'space-full' || code === 'unavailable') {
        resumeAt = position;
        throw new ApiError(code, message);
      }
      if (report.rejected++ < LIMITS.rejections) report.rejections.push({ at: position, message });
    }
  }

  try {
    for await (const batch of batches) {
      if (batch.length > 0) {
        const agent = await request.controller.agentForType(request.name);
        note(await agent.write(request.name, batch, timeout));
        resumeAt = batch.at(-1)!.position + 1;
      }
      // A client that is always ready would otherwise give the containers no turn.
      await nextTurn();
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

async function batchesOf(request: Request): Promise<AsyncIterable<FileRecord[]> | Iterable<FileRecord[]>> {
  const format = FORMAT_OF.get(request.mediaType);
  if (!format) {
    const types = `${JSON_TYPE}, ${LINES_TYPE}, text/csv or text/tab-separated-values`;
    throw new ApiError('unsupported-media-type', `Send a Content-Type of ${types}.`);
  }
  const options = { endsAtLimit: true, decimalMark: request.choice<DecimalMark>('decimal', '.', ',') };
  if (format !== 'json') return readRecords(format, request.chunks(), options);

  // A body within the limit is parsed before anything is written, so that a malformed one writes nothing.
  const input = await peek(request.chunks(), (size) => size > MAX_RECORD_BYTES);
  if (!input.isWhole) {
    if (/^\s*\[/.test(input.head.toString('utf8', 0, 1024))) return readRecords(format, input.from(0), options);
    await input.close();
    throw new ApiError('too-large', `A document is larger than ${inMiB(MAX_RECORD_BYTES)}.${ADVICE}`);
  }
  const body = parseBody(input.head, ADVICE);
  if (typeof body !== 'object' || body === null) throw badRequest('The body is a JSON object, or an array of them.');
  const records = [body].flat().map((data: unknown, at): FileRecord => {
    const position = at + 1;
    return typeof data === 'object' && data !== null ? { position, data } : { position, problem: 'not a JSON object' };
  });
  return Array.from({ length: Math.ceil(records.length / BATCH_SIZE) }, (_, at) =>
    records.slice(at * BATCH_SIZE, (at + 1) * BATCH_SIZE),
  );
}
