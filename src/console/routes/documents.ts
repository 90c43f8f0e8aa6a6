import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Format } from '../../sources/formats/formats.js';
import { checkParsedSize, parsedSize } from '../../sources/formats/parsed-size.js';
import type { DecimalMark } from '../../sources/formats/records.js';
import type { BatchOutcome } from '../agent/agent.js';
import { ApiError, problemOf } from '../api-error.js';
import type { WriteReport } from '../api-types.js';
import { JSON_TYPE, jsonReply, parseBody, type Reply, type Request, type Route } from '../http/route.js';
import { LIMITS } from '../limits.js';
import { ADVICE, batchesOf, LINES_TYPE } from './document-batches.js';
import { SharedWrites } from './shared-writes.js';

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
const BATCH_SIZE = 500;
const BRACE = 0x7b;
const ONE_WRITTEN = jsonReply(200, { written: 1, rejected: 0, rejections: [] } satisfies WriteReport);

export const DOCUMENTS: readonly Route[] = [
  { method: 'POST', path: '/api/documents/*', parameters: ['timeout', 'decimal'], answer: write },
];

/** What has become of a request's documents so far. */
class Tally {
  readonly #report = { written: 0, rejected: 0, rejections: [] as { at: number; message: string }[] };
  resumeAt = 1;

  /** Throws if a failure is no fault of its document. */
  note({ written, failures }: BatchOutcome): void {
    const report = this.#report;
    report.written += written;
    for (const { position, code, message } of failures) {
      if (code === 'space-full' || code === 'unavailable') {
        this.resumeAt = position;
        throw new ApiError(code, message);
      }
      if (report.rejected++ < LIMITS.rejections) report.rejections.push({ at: position, message });
    }
  }

  brokenOff(error: unknown): ApiError {
    const { code, message } = problemOf(error);
    return new ApiError(code, message, { ...this.#report, resumeAt: this.resumeAt });
  }

  /** Throws if some were rejected. */
  finish(): WriteReport {
    const report = this.#report;
    const [first] = report.rejections;
    if (!first) return report;
    const message = `${report.rejected} of ${report.rejected + report.written} documents were not written. The first, at ${first.at}: ${first.message}`;
    throw new ApiError('rejected', message, report);
  }
}

/** Reads no further while a batch waits for room, so a full space slows the client down. */
async function write(request: Request): Promise<WriteReport | Reply> {
  const { controller, name: typeName } = request;
  controller.checkReady();
  const timeout = request.number('timeout', LIMITS.writeTimeout.usual, LIMITS.writeTimeout.most);
  request.raw.timeout = request.parsed.timeout = timeout;
  const format = FORMAT_OF.get(request.mediaType);
  if (!format) {
    const types = `${JSON_TYPE}, ${LINES_TYPE}, text/csv or text/tab-separated-values`;
    throw new ApiError('unsupported-media-type', `Send a Content-Type of ${types}.`);
  }
  const decimalMark = request.choice<DecimalMark>('decimal', '.', ',');
  const short = format === 'json' ? await request.shortBody() : undefined;
  if (short?.[0] === BRACE) return await writeOne(request, short, timeout);

  const tally = new Tally();
  const options = { endsAtLimit: true, decimalMark };
  const batches = await batchesOf(request, format, options, short ? [short] : request.chunks());
  try {
    for await (const records of batches) {
      for (let at = 0; at < records.length; at += BATCH_SIZE) {
        const batch = records.slice(at, at + BATCH_SIZE);
        const agent = await controller.agentForType(typeName);
        tally.note(await agent.write(typeName, batch, timeout));
        tally.resumeAt = batch.at(-1)!.position + 1;
        // A client that is always ready would otherwise give the containers no turn.
        await nextTurn();
      }
    }
  } catch (error) {
    throw tally.brokenOff(error);
  }
  return tally.finish();
}

async function writeOne(request: Request, body: Buffer, timeout: number): Promise<WriteReport | Reply> {
  checkParsedSize(body);
  const waiting = request.parsed.hold(parsedSize(body));
  if (waiting) await waiting;
  const tally = new Tally();
  try {
    const failure = await SharedWrites.of(request.controller).write(request.name, body, timeout);
    if (!failure) return ONE_WRITTEN;
    tally.note({ written: 0, failures: [{ ...failure, position: 1 }] });
  } catch (error) {
    throw tally.brokenOff(error);
  }
  // A body that is malformed is a bad request, and no rejected document.
  parseBody(body, ADVICE);
  return tally.finish();
}
