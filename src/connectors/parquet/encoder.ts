import { ByteWriter, ParquetWriter, type SchemaElement } from 'hyparquet-writer';
import { STAMP } from '../shared/archive-layout.js';
import { type Column, ID } from './layout.js';
import type { RowGroup } from './rows.js';
import type { ColumnType } from './values.js';

const TYPES: Readonly<Record<ColumnType, Omit<SchemaElement, 'name'>>> = {
  boolean: { type: 'BOOLEAN' },
  integer: { type: 'INT64' },
  long: { type: 'INT64' },
  double: { type: 'DOUBLE' },
  timestamp: {
    type: 'INT64',
    converted_type: 'TIMESTAMP_MILLIS',
    logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'MILLIS' },
  },
  text: { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } },
  binary: { type: 'BYTE_ARRAY' },
};

/** How a column of text is encoded is judged by so many of its values. */
const SAMPLE = 1000;
const LONGEST_KEY = 100;

interface OpenFile {
  readonly bytes: ByteWriter;
  readonly writer: ParquetWriter;
}

/** Makes Parquet files, on a thread of its own. A file is the results of its calls, one after another. */
export class Encoder {
  readonly #files = new Map<number, OpenFile>();

  addRowGroup(file: number, columns: readonly Column[], group: RowGroup): Uint8Array {
    const { bytes, writer } = this.#open(file, columns);
    const columnData = [
      ...columns.map(({ name, type }, at) => physical(name, type, group.columns[at]!)),
      { name: ID, data: utf8(group.ids), encoding: 'PLAIN' as const, statistics: false },
      { name: STAMP, data: Array.from(group.stamps, BigInt), encoding: 'PLAIN' as const },
    ];
    void writer.write({ columnData, rowGroupSize: group.ids.length });
    return drain(bytes);
  }

  finish(file: number, columns: readonly Column[]): Uint8Array {
    const { bytes, writer } = this.#open(file, columns);
    this.#files.delete(file);
    void writer.finish();
    return drain(bytes);
  }

  abandon(file: number): void {
    this.#files.delete(file);
  }

  #open(file: number, columns: readonly Column[]): OpenFile {
    if (!this.#files.has(file)) {
      const schema: SchemaElement[] = [
        { name: 'root', num_children: columns.length + 2 },
        ...columns.map(({ name, type }) => ({ name, ...TYPES[type], repetition_type: 'OPTIONAL' as const })),
        { name: ID, ...TYPES.text, repetition_type: 'REQUIRED' },
        { name: STAMP, ...TYPES.long, repetition_type: 'REQUIRED' },
      ];
      const bytes = new ByteWriter();
      this.#files.set(file, { bytes, writer: new ParquetWriter({ writer: bytes, schema, codec: 'SNAPPY' }) });
    }
    return this.#files.get(file)!;
  }
}

function physical(name: string, type: ColumnType, values: unknown[]) {
  if (type === 'text') return textColumn(name, values as (string | null)[]);
  const convert = TYPES[type].type === 'INT64' ? BigInt : type === 'double' ? Number : undefined;
  const data = convert ? values.map((value) => (value === null ? null : convert(value as number))) : values;
  // The writer's dictionary takes -0 for 0.
  const isPlain = type === 'double' && data.some((value) => Object.is(value, -0));
  return { name, data, encoding: isPlain ? ('PLAIN' as const) : undefined };
}

function textColumn(name: string, texts: (string | null)[]) {
  const step = Math.ceil(texts.length / SAMPLE);
  const sample = texts.filter((text, at): text is string => at % step === 0 && text !== null);
  // Nobody selects prose or JSON by its range, and finding that range is slow.
  const statistics = sample.every((text) => text.length <= LONGEST_KEY);
  const suitsDictionary = new Set(sample).size <= 0.98 * sample.length;
  if (suitsDictionary) return { name, data: texts, statistics };
  return { name, data: utf8(texts), statistics, encoding: 'PLAIN' as const };
}

/** Views of one buffer. The writer would allocate one for each text, which takes most of its time. */
function utf8(texts: readonly (string | null)[]): (Uint8Array | null)[] {
  const joined = texts.join('');
  const { buffer, length } = new TextEncoder().encode(joined);
  const isAscii = length === joined.length;
  let offset = 0;
  return texts.map((text) => {
    if (text === null) return null;
    const view = new Uint8Array(buffer, offset, isAscii ? text.length : Buffer.byteLength(text));
    offset += view.length;
    return view;
  });
}

function drain(bytes: ByteWriter): Uint8Array {
  const written = bytes.getBytes().slice();
  bytes.index = 0;
  return written;
}
