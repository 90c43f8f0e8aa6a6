import { messageOf, SpaceUnitError } from '../common/errors.js';
import { idPropertyIn } from '../query/ids.js';
import type { Properties } from '../query/syntax.js';
import { GigaSpace } from '../space/api/giga-space.js';
import { learnIds } from '../space/api/write.js';
import { ParsedDocument } from '../space/entries/entry-forms.js';
import { SpaceDocument } from '../space/entries/space-document.js';
import type { SpaceType } from '../space/entries/types/space-type.js';
import { WriteMultipleError } from '../space/errors.js';
import { valueOfCell } from './formats/csv-cell.js';
import { NOT_AN_OBJECT, parseRecord } from './formats/json-value.js';
import type { CsvHeader, FileRecord } from './formats/records.js';
import type { SourceRecord } from './source.js';

export type AnyRecord = SourceRecord | FileRecord;

/** A record, and what has become of it so far. */
export interface Attempt<Item> {
  readonly record: Item;
  /** Undefined for a record that is blank or unreadable. */
  document: SpaceDocument | undefined;
  /** Whether its id is the record's own, and not made up. */
  hasOwnId: boolean;
  error: Error | undefined;
}

/** Makes a document of each record. One that cannot be read has its error, and does not stop the others. */
export async function documentsOf<Item extends AnyRecord>(
  records: readonly Item[],
  gigaSpace: GigaSpace,
  typeName: string,
  idOf?: (record: Item) => string | undefined,
): Promise<Attempt<Item>[]> {
  const type = gigaSpace.space.types.of(typeName);
  await learnIds([type], gigaSpace.store);
  const { declaredId, autoGenerateId } = type;
  return records.map((record) => {
    const attempt: Attempt<Item> = { record, document: undefined, hasOwnId: true, error: undefined };
    try {
      attempt.document = documentOf(record, type);
      if (!attempt.document) return attempt;
      const { properties } = attempt.document;
      if (declaredId && !autoGenerateId) return attempt;
      const name = idPropertyIn(properties, declaredId);
      attempt.hasOwnId = properties[name] != null;
      if (attempt.hasOwnId || !idOf) return attempt;
      properties[name] = idOf(record);
      if (attempt.document instanceof ParsedDocument) attempt.document.json = undefined;
    } catch (error) {
      Object.assign(attempt, { document: undefined, error });
    }
    return attempt;
  });
}

/** Writes the documents in order, and gives each that the space refuses its error. */
export async function writeDocuments<Item>(
  attempts: readonly Attempt<Item>[],
  gigaSpace: GigaSpace,
  timeout?: number,
): Promise<void> {
  const sent = attempts.filter(({ document }) => document);
  for (const attempt of sent) attempt.error = undefined;
  // The timeout is for room and locks. As the call's own, it would also end the wait for a grid's fail-over.
  const patient =
    timeout === undefined ? gigaSpace : new GigaSpace({ ...gigaSpace.givenOptions, defaultWriteTimeout: timeout });
  try {
    await patient.writeMultiple(sent.map(({ document }) => document!));
  } catch (error) {
    if (!(error instanceof WriteMultipleError)) throw error;
    for (const { index, error: refusal } of error.failures) sent[index]!.error = refusal;
  }
}

export function isWritten({ document, error }: Attempt<unknown>): boolean {
  return document !== undefined && error === undefined;
}

function documentOf(record: AnyRecord, type: SpaceType): SpaceDocument | undefined {
  if ('problem' in record) throw new SpaceUnitError(record.problem);
  if ('cells' in record) return new ParsedDocument(type.name, propertiesOfRow(record.cells, record.header, type));
  const { data } = record;
  if (typeof data === 'string' || data instanceof Uint8Array) {
    const parsed = parseRecord(data);
    return parsed && new ParsedDocument(type.name, parsed.properties, parsed.json);
  }
  if (typeof data !== 'object' || data === null || Array.isArray(data)) throw new SpaceUnitError(NOT_AN_OBJECT);
  return new SpaceDocument(type.name, { ...data });
}

function propertiesOfRow(cells: readonly string[], header: CsvHeader, type: SpaceType): Properties {
  const members: [string, unknown][] = [];
  header.names.forEach((name, at) => {
    try {
      const value = valueOfCell(cells[at]!, type.propertyTypes.get(name), header);
      if (value !== undefined) members.push([name, value]);
    } catch (error) {
      throw new SpaceUnitError(`"${name}" ${messageOf(error)}`);
    }
  });
  return Object.fromEntries(members);
}
