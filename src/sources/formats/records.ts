import { SpaceUnitError } from '../../common/errors.js';

export const MAX_RECORD_BYTES = 16 * 2 ** 20;
export const TOO_LONG = `longer than ${MAX_RECORD_BYTES / 2 ** 20} MiB`;
export const NOT_UTF8 = 'not UTF-8 text: convert UTF-16 or Latin-1 with iconv, or save the file as UTF-8';

export type DecimalMark = '.' | ',';

/** What is known of how a file writes numbers. */
export interface NumberStyle {
  /** As the user has named it. */
  readonly decimalMark: DecimalMark | undefined;
  /** Semicolons separate cells where the comma is taken for decimals. */
  readonly hasSemicolons: boolean;
}

export interface CsvHeader extends NumberStyle {
  readonly names: readonly string[];
}

/**
 * What a format's reader finds. It is plain data, which can cross to the process that knows the type.
 * Its position is its line, or its place in a JSON array, from 1.
 */
export type FileRecord = { readonly position: number } & (
  | { readonly data: string | Uint8Array | object }
  | { readonly cells: readonly string[]; readonly header: CsvHeader }
  | { readonly problem: string }
);

export interface ReadOptions {
  readonly decimalMark?: DecimalMark | undefined;
  /** Ends the reading at a record past the limit, also where it could be skipped, as its end may never come. */
  readonly endsAtLimit?: boolean;
  /** Lets lines of JSON come as text, which is quicker for a caller that has no use for their bytes. */
  readonly decodes?: boolean;
  /** Hears of lines above the header of a CSV file, which are passed over. */
  onTitle?(firstLine: number, headerLine: number): void;
}

/** The input cannot be read from here on. The records before it have been yielded. */
export class FormatError extends SpaceUnitError {}

export class RecordTooLongError extends FormatError {}
