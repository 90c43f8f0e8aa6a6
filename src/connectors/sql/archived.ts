// A table that an archive handler has written is known by its stamp column. Its rows load as the entries that they were.
import { isDeepStrictEqual } from 'node:util';
import { GENERATED_ID, USUAL_IDS } from '../../query/ids.js';
import type { Properties } from '../../query/syntax.js';
import type { Mapping } from '../mapping.js';
import { digest, EXPIRY, STAMP } from '../shared/archive-layout.js';
import { type Decoder, DECODERS } from '../shared/column-types.js';
import { integerOf } from '../shared/values.js';
import type { LoadedType } from '../tables.js';
import { holdsJsonText, kindIn } from './archive/kinds.js';
import type { SqlTable } from './dialect.js';

const SUFFIXED = /^(.*)_([0-9a-f]{8})$/s;

/** Adds the columns whose names the handler has given a suffix. */
export function archiveMapping(mapping: Mapping, columns: readonly string[]): Mapping {
  if (!columns.includes(STAMP)) return mapping;
  const suffixed = columns.flatMap((name) => {
    const [, property = '', suffix] = SUFFIXED.exec(name) ?? [];
    const isTaken = columns.includes(property) || mapping.statedColumnOf(property) || isMapped(mapping, name);
    return suffix === digest(property) && !isTaken ? [{ name, property }] : [];
  });
  return mapping.with(suffixed);
}

/** What takes the handler's own columns out of a row: the stamp, the expiry, and an `_id` that repeats the entry's id. */
export function archiveFilter(
  mapping: Mapping,
  { idProperty }: LoadedType,
  columns: readonly string[],
): ((row: Properties) => void) | undefined {
  if (!columns.includes(STAMP)) return undefined;
  const own = [STAMP, EXPIRY].filter((name) => columns.includes(name) && !isMapped(mapping, name));
  const keepsKey = isMapped(mapping, GENERATED_ID) || idProperty?.split(', ').includes(GENERATED_ID);
  const ids = USUAL_IDS.filter((name) => name !== GENERATED_ID).map((name) => mapping.columnOf(name));
  return (row) => {
    const id = ids.map((name) => row[name]).find((value) => value != null);
    if (!keepsKey && isDeepStrictEqual(id, row[GENERATED_ID])) delete row[GENERATED_ID];
    for (const name of own) delete row[name];
  };
}

/** For the columns whose types alone would give text. */
export function archiveDecoders({ columns }: SqlTable): [string, Decoder][] {
  const exactNumber: Decoder = (text) => (/^-?\d+$/.test(text as string) ? integerOf(text as string) : Number(text));
  return columns.flatMap(({ name, type = '', comment = '', decode }): [string, Decoder][] => {
    if (decode) return [[name, decode]];
    const kind = kindIn(comment);
    if (holdsJsonText(type, kind)) return [[name, DECODERS.json]];
    return kind && type === 'numeric' ? [[name, kind === 'double' ? Number : exactNumber]] : [];
  });
}

const isMapped = ({ columns }: Mapping, column: string): boolean => columns.some(({ name }) => name === column);
