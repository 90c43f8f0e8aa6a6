import { Parser } from 'csv-parse';
import { counted } from '../../common/counted.js';
import { delimitersOf, isBlank, layoutOf, lineBreaksIn, SAMPLE_ROWS, SYNTAX, textOfCell } from './csv-header.js';
import { MOST_PARSED_BYTES } from './parsed-size.js';
import { bomLength, peek } from './peek.js';
import {
  type CsvHeader,
  type FileRecord,
  FormatError,
  MAX_RECORD_BYTES,
  NOT_UTF8,
  type ReadOptions,
  RecordTooLongError,
  TOO_LONG,
} from './records.js';

const SAMPLE_BYTES = 256 * 1024;
/** Each takes memory while its row is read, even if it is empty. */
const MOST_CELLS = MOST_PARSED_BYTES / 32;

const TOTAL = /^\s*(?:(?:grand )?totals?|sum|summe|gesamt(?:summe|ergebnis)?):?\s*$/i;
const IS_TOTAL = 'the last row looks like a row of totals: remove it, or move it up if it is a record';

interface Row {
  readonly record: string[];
  readonly raw: string;
}

/** `usualSeparator` counts only where the file has one column. */
export async function* readCsv(
  chunks: AsyncIterable<Buffer>,
  options: ReadOptions,
  usualSeparator: string,
): AsyncGenerator<FileRecord[]> {
  let lines = 0;
  const input = await peek(
    chunks,
    (size, chunk) => size >= SAMPLE_BYTES || (lines += lineBreaksIn(chunk.toString('latin1'))) > SAMPLE_ROWS,
  );
  const start = bomLength(input.head);
  const layout = layoutOf(input.head.subarray(start, SAMPLE_BYTES), usualSeparator);
  if (!layout && input.isWhole && /^[\s,;|]*$/.test(input.head.toString())) return;
  if (!layout) throw new FormatError('There is no header at the top of the file, or a quote in it is not closed');
  if (layout.titleLine !== undefined) options.onTitle?.(layout.titleLine, layout.line);

  const { names, separator, isSpaced } = layout;
  const header = { names, decimalMark: options.decimalMark, hasSemicolons: separator === ';' };
  const records: FileRecord[] = [];
  /** Where the next row would begin, if the parser passed over no more empty lines. */
  let line = layout.line;
  let emptyLines = 0;
  let headerCells: readonly string[] | undefined;
  let size = 0;
  let endOfLastRecord = 0;
  /** In the chunks that lie wholly within the row in hand. It is -1 during a chunk in which a row has ended. */
  let separators = 0;
  /** A row that looks like totals waits here until another follows. */
  let totals: FileRecord | undefined;

  const parser = new Parser({ ...SYNTAX, delimiter: delimitersOf(separator, isSpaced), raw: true });
  // Rows are taken as they are found, since a stream would drop those that wait when an error follows.
  parser.push = (row: Row | null): boolean => {
    if (!row) return false;
    separators = -1;
    const position = line + parser.info.empty_lines - emptyLines;
    emptyLines = parser.info.empty_lines;
    const breaks = lineBreaksIn(row.record.join());
    line = position + breaks + 1;
    headerCells ??= row.record;
    // Files that were joined repeat their header.
    if (row.record.every(isBlank) || names.every((_, at) => row.record[at] === headerCells![at])) return true;
    checkLength(parser.info.bytes);
    endOfLastRecord = parser.info.bytes;
    if (breaks > 0 && hasStrayQuote(row)) throw unclosedQuote(position);
    const record = recordOf(row.record, position, header);
    if (totals) records.push(totals);
    totals = looksLikeTotals(row.record) ? record : undefined;
    if (!totals) records.push(record);
    return true;
  };

  function checkLength(end: number): void {
    if (end - endOfLastRecord <= MAX_RECORD_BYTES) return;
    throw new RecordTooLongError(`The row on line ${line} is ${TOO_LONG}, or a quote in it is not closed`);
  }

  for await (const chunk of input.from(start + layout.offset)) {
    try {
      await new Promise((resolve) => parser.write(chunk, resolve));
      checkLength((size += chunk.length));
      separators += separators < 0 ? 1 : chunk.toString('latin1').split(separator).length - 1;
      if (separators > MOST_CELLS) {
        throw new RecordTooLongError(`The row on line ${line} has more cells than Node's heap can hold`);
      }
    } finally {
      yield records.splice(0);
    }
  }
  parser.on('error', () => {});
  const error = await new Promise((resolve) => parser.end(resolve));
  if (totals) records.push(error ? totals : { position: totals.position, problem: IS_TOTAL });
  yield records;
  if (error instanceof FormatError) throw error;
  if (error) throw unclosedQuote(line + parser.info.empty_lines - emptyLines);
}

function recordOf(row: readonly string[], position: number, header: CsvHeader): FileRecord {
  const { length } = header.names;
  if (row.length < length || (row.length > length && !row.slice(length).every(isBlank))) {
    const advice = row.length > length ? ': put quotes around a cell that holds the separator' : '';
    return { position, problem: `the row has ${counted(row.length, 'cell')}, and the header has ${length}${advice}` };
  }
  const cells = row.slice(0, length).map(textOfCell);
  return cells.includes(undefined) ? { position, problem: NOT_UTF8 } : { position, cells: cells as string[], header };
}

/** A label such as "Total", and then only figures and empty cells. */
function looksLikeTotals(row: readonly string[]): boolean {
  const label = row.findIndex((cell) => !isBlank(cell));
  if (!TOTAL.test(row[label]!)) return false;
  const figures = row.slice(label + 1).filter((cell) => !isBlank(cell));
  return figures.length > 0 && figures.every((cell) => /\d/.test(cell) && !/[a-z]/i.test(cell));
}

/** A quote that is not closed runs on to the next one, and would turn the rows between into one cell. */
function hasStrayQuote({ record, raw }: Row): boolean {
  return record.some((cell) => /^".*[\r\n]/s.test(cell) && !raw.includes(`"${cell.replaceAll('"', '""')}"`));
}

function unclosedQuote(line: number): FormatError {
  return new FormatError(`A quote on line ${line} is not closed`);
}
