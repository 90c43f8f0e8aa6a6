import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { messageOf } from '../../common/errors.js';
import { readJsonLines } from './json-lines.js';
import { type FileRecord, FormatError, type ReadOptions } from './records.js';

export const FORMATS = ['jsonl', 'json', 'csv', 'tsv'] as const;
export type Format = (typeof FORMATS)[number];

export const CHUNK_BYTES = 256 * 1024;

/** The format that a file's name, or an extension alone, stands for. */
export function formatNamed(name: string): Format | undefined {
  const extension = /(?:^|\.)(\w+?)(?:\.gz)?$/.exec(name.toLowerCase())?.[1];
  return extension === 'ndjson' ? 'jsonl' : FORMATS.find((format) => format === extension);
}

/**
 * Yields the records that each chunk completes, so a fast input gives batches and a slow one is not kept waiting.
 * A parser is loaded when its format is first read.
 */
export async function* readRecords(
  format: Format,
  chunks: AsyncIterable<Buffer>,
  options: ReadOptions,
): AsyncGenerator<FileRecord[]> {
  if (format === 'jsonl') yield* readJsonLines(chunks, options);
  else if (format === 'json') yield* (await import('./json.js')).readJson(chunks, options);
  else yield* (await import('./csv.js')).readCsv(chunks, options, format === 'tsv' ? '\t' : ',');
}

/** Inflates no faster than it is read. */
export async function* gunzipped(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  try {
    yield* pipeline(chunks, createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException).code).startsWith('Z_')) throw error;
    throw new FormatError(`The gzip data is damaged or cut short: ${messageOf(error)}`);
  }
}
