import { accessSync, constants, createReadStream, openSync, statSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { messageOf, SpaceUnitError } from '../../common/errors.js';

export const STANDARD_INPUT = '-';

/** One `--feed TYPE=FILE`. */
export interface FeedSource {
  readonly typeName: string;
  readonly file: string;
}

export function nameOf({ file }: FeedSource): string {
  return file === STANDARD_INPUT ? 'stdin' : file;
}

export function checkSource({ file }: FeedSource): void {
  if (file === STANDARD_INPUT) return;
  try {
    accessSync(file, constants.R_OK);
  } catch (error) {
    const problem = (error as NodeJS.ErrnoException).code === 'ENOENT' ? 'it does not exist' : messageOf(error);
    throw new SpaceUnitError(`${file} cannot be fed: ${problem}`);
  }
  if (statSync(file).isDirectory()) throw new SpaceUnitError(`${file} cannot be fed: it is a folder`);
}

/** The size is known of an ordinary file only. */
export function openSource({ file }: FeedSource): { stream: Readable; size?: number } {
  if (file === STANDARD_INPUT) return { stream: process.stdin };
  const stats = statSync(file);
  if (!stats.isFIFO()) return { stream: createReadStream(file), size: stats.size };
  // Read as a file, a silent pipe would block a thread, and the process could not exit.
  return { stream: new Socket({ fd: openSync(file, constants.O_RDONLY | constants.O_NONBLOCK), writable: false }) };
}
