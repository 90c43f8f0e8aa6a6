import { isUtf8 } from 'node:buffer';
import { type Info, type Options, parse } from 'csv-parse/sync';
import { looksLikeNumber } from './csv-cell.js';
import { FormatError, NOT_UTF8 } from './records.js';

/** How many rows the separator and the header are told from. */
export const SAMPLE_ROWS = 100;

/** Where they fit equally well, the earlier one wins, as it is the rarer in text. */
const SEPARATORS = ['\t', ';', '|', ','];

/** Cells are read as Latin-1, byte for byte, so that text which is not UTF-8 can be told from U+FFFD. */
export const SYNTAX: Options = {
  encoding: 'latin1',
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  relax_quotes: true,
  skip_empty_lines: true,
};

export interface Layout {
  readonly separator: string;
  /** Whether a space follows each separator of the header, as in `id, name`. */
  readonly isSpaced: boolean;
  readonly names: readonly string[];
  /** The header's first line, and the byte where that begins. */
  readonly line: number;
  readonly offset: number;
  /** The first line above the header that is not empty. */
  readonly titleLine: number | undefined;
}

interface Row {
  /** Without the empty cells at its end. */
  readonly cells: readonly string[];
  readonly width: number;
  readonly filled: number;
  readonly offset: number;
}

/** The header is the first row that reaches as far to the right as most rows do. Undefined if there are no rows. */
export function layoutOf(head: Buffer, usualSeparator: string): Layout | undefined {
  if (head.subarray(0, 8).includes(0)) throw new FormatError(`The file is ${NOT_UTF8}`);
  const readings = SEPARATORS.map((separator) => ({ separator, rows: rowsOf(head, separator) }));
  const best = readings.reduce((one, other) => (agreement(other.rows) > agreement(one.rows) ? other : one));
  const { separator, rows } = agreement(best.rows) > 0 ? best : readings[SEPARATORS.indexOf(usualSeparator)]!;
  if (rows.length === 0) return undefined;

  const reach = median(rows.map(({ cells }) => cells.length));
  const leastFilled = Math.min(2, Math.max(...rows.map(({ filled }) => filled)));
  const place = rows.findIndex(({ cells, filled }) => cells.length >= reach && filled >= leastFilled);
  const [titles, { cells, offset }] = [rows.slice(0, place), rows[place]!];
  const line = lineAt(head, offset);
  // Names such as `country,2023,2024` are fine, unless a shorter header may have been taken for a title.
  const suspects = titles.some(({ filled }) => filled > 1) ? cells : cells.slice(0, 1);
  if (suspects.some(looksLikeNumber)) {
    throw new FormatError(`There is no header with a name for each column: line ${line} holds values`);
  }
  const isSpaced = cells.length > 1 && cells.slice(1).every((cell) => cell.startsWith(' '));
  const names = namesOf(
    isSpaced ? rowsOf(head.subarray(offset), delimitersOf(separator, true))[0]!.cells : cells,
    line,
  );
  // Fed in part now, and as a new file once it is converted, its rows without an id would be stored twice.
  const wholeRows = rows.slice(place, head.at(-1) === 0x0a ? undefined : -1);
  const foreign = wholeRows.find((row) => textOfCell(row.cells.join()) === undefined);
  if (foreign) throw new FormatError(`Line ${lineAt(head, foreign.offset)} is ${NOT_UTF8}`);
  return { separator, isSpaced, names, line, offset, titleLine: titles[0] && lineAt(head, titles[0].offset) };
}

export function delimitersOf(separator: string, isSpaced: boolean): string[] {
  return isSpaced ? [`${separator} `, separator] : [separator];
}

/** Undefined for a cell that is not UTF-8. */
export function textOfCell(cell: string): string | undefined {
  if (!/[\x80-\xff]/.test(cell)) return cell;
  const bytes = Buffer.from(cell, 'latin1');
  return isUtf8(bytes) ? bytes.toString() : undefined;
}

export function isBlank(cell: string): boolean {
  return /^[ \t]*$/.test(cell);
}

export function lineBreaksIn(text: string): number {
  return text.match(/\r\n?|\n/g)?.length ?? 0;
}

function rowsOf(head: Buffer, delimiter: string | string[]): Row[] {
  // The head may end inside quotes.
  const options = { ...SYNTAX, delimiter, info: true, skip_records_with_error: true, to: 10 * SAMPLE_ROWS };
  const found = parse(head, options) as unknown as { record: string[]; info: Info }[];
  const rows = found.map(({ record }, at): Row => {
    let offset = found[at - 1]?.info.bytes ?? 0;
    while (head[offset] === 0x0a || head[offset] === 0x0d) offset++;
    const cells = record.slice(0, record.findLastIndex((cell) => !isBlank(cell)) + 1);
    return { cells, width: record.length, filled: cells.filter((cell) => !isBlank(cell)).length, offset };
  });
  return rows.filter(({ filled }) => filled > 0).slice(0, SAMPLE_ROWS);
}

/** How many rows have the usual number of cells, if that is more than one. */
function agreement(rows: readonly Row[]): number {
  const usual = median(rows.map(({ width }) => width));
  return usual > 1 ? rows.filter(({ width }) => width === usual).length : 0;
}

function median(numbers: readonly number[]): number {
  return numbers.toSorted((a, b) => a - b)[numbers.length >> 1] ?? 0;
}

function lineAt(head: Buffer, offset: number): number {
  return 1 + lineBreaksIn(head.toString('latin1', 0, offset));
}

function namesOf(cells: readonly string[], line: number): string[] {
  const names = new Set<string>();
  for (const cell of cells) {
    const text = textOfCell(cell);
    if (text === undefined) throw new FormatError(`The header is ${NOT_UTF8}`);
    const name = text.trim() || `column${names.size + 1}`;
    if (names.has(name)) throw new FormatError(`The header on line ${line} has the name "${name.slice(0, 100)}" twice`);
    names.add(name);
  }
  return [...names];
}
