import { accessSync, constants, statSync } from 'node:fs';
import { messageOf, SpaceUnitError } from '../../common/errors.js';
import type { Format } from '../../sources/formats/formats.js';
import type { DecimalMark } from '../../sources/formats/records.js';

export const STANDARD_INPUT = '-';

/** One `--feed TYPE=FILE`, with the flags that concern all feeds. */
export interface FeedSource {
  readonly typeName: string;
  readonly file: string;
  readonly format: Format;
  readonly decimalMark: DecimalMark | undefined;
  readonly fromStart: boolean;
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
