import { messageOf } from '../../../common/errors.js';
import { Thread } from '../../../common/thread.js';
import { usualIdPropertyOf } from '../../../query/ids.js';
import { StorageError } from '../../errors.js';
import { remainderOf } from '../ledger.js';
import { type Restorer, SEGMENT_POSITIONS } from '../memory/journal.js';
import { advanceStampsPast } from '../../entries/stamp.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import type { TypeRegistry } from '../../entries/types/type-registry.js';
import { FIRST_SHAPE } from '../../entries/upgrades/shape.js';
import { DamageError } from './checksum.js';
import { decodeParking } from '../entry-codec.js';
import { Lines } from './lines.js';
import type { TypeRecord } from './protocol.js';
import type { SpaceFile } from './space-file.js';

/** Hands over all that a file holds, and resolves to what its journal goes on from. @throws StorageError, which says what to do. */
export async function load(client: Thread<SpaceFile>, file: string, types: TypeRegistry, restorer: Restorer) {
  try {
    return await read(client, file, types, restorer);
  } catch (cause) {
    throw new StorageError(`Cannot open ${file}: ${explain(cause)}`, { cause });
  }
}

async function read(client: Thread<SpaceFile>, file: string, types: TypeRegistry, restorer: Restorer) {
  const { types: records, parkings, segments } = await client.call('open', file);
  const found = new Map<string, number>();
  const typeNamed = (name: string): SpaceType => {
    const record = records.get(name);
    if (!record) throw new DamageError(`the type ${name} is missing from it`);
    const earlier = found.get(name) ?? 0;
    found.set(name, earlier + 1);
    return earlier > 0 ? types.of(name) : restoreType(types, name, record);
  };

  let bytes = 0;
  for await (const lines of loadEach(client, segments)) {
    for (const position of lines.positions) {
      const entry = lines.entryAt(position, typeNamed);
      const { type, properties, sequence } = entry;
      checkId(type, records.get(type.name)!.idProperty ?? usualIdPropertyOf(properties));
      bytes += entry.line as number;
      const parking = parkings.get(sequence);
      if (parking === undefined) restorer.step({ before: undefined, after: entry });
      else restorer.step({ before: undefined, after: undefined, parked: decodeParking(parking, entry) });
    }
  }

  for (const [name, { counts, lastStamp, shapes }] of records) {
    const [has, due] = [found.get(name) ?? 0, remainderOf(counts)];
    if (has !== due) throw new DamageError(`it has ${has} entries of the type ${name}, and its ledger says ${due}`);
    advanceStampsPast(lastStamp);
    types.of(name).shapesOnDisk = shapes ?? [FIRST_SHAPE];
    restorer.counts(types.of(name), counts);
  }
  const lastPosition = ((segments.at(-1) ?? -1) + 1) * SEGMENT_POSITIONS - 1;
  return { types: records, bytes, lastPosition: Math.max(0, lastPosition), room: await client.call('room') };
}

/** The thread reads one segment ahead. */
async function* loadEach(client: Thread<SpaceFile>, segments: readonly number[]): AsyncGenerator<Lines> {
  let earlier: Promise<Lines> | undefined;
  for (const segment of segments) {
    const next = client.call('load', segment).then((fetched) => new Lines(segment, fetched));
    // Its failure is met in its turn, if that comes.
    next.catch(() => {});
    if (earlier) yield earlier;
    earlier = next;
  }
  if (earlier) yield earlier;
}

function restoreType(types: TypeRegistry, typeName: string, { idProperty, lineage }: TypeRecord): SpaceType {
  checkId(types.of(typeName), idProperty);
  const type = types.declare({ typeName, idProperty });
  if (!type.class) type.lineage = lineage;
  return type;
}

function checkId({ name, declaredId }: SpaceType, stored: string | undefined): void {
  const declared = declaredId?.join(', ');
  if (declared === undefined || stored === undefined || declared === stored) return;
  throw new Error(
    `its ${name} entries have the id property "${stored}", but "${declared}" is declared. ` +
      'Let those entries leave under their old id before you change it.',
  );
}

function explain(cause: unknown): string {
  const message = messageOf(cause);
  if ((cause as Error).name === DamageError.name || /malformed|not a database|no such (table|column)/.test(message)) {
    return (
      `it is damaged: ${message}. Move it and its -wal and -head files away to start without its entries. ` +
      'Restore a copy in their place to start with those of the copy.'
    );
  }
  if (/database is locked/.test(message)) {
    return 'another running unit is using it. Stop that one, or run this one with a --data-dir of its own (dataDir in code), or with --in-memory (dataDir: false).';
  }
  if (/EACCES|EPERM|EROFS|ENOTDIR|EEXIST|readonly|unable to open/i.test(message)) {
    return (
      `it cannot be written (${message}). Name a folder that can with --data-dir (dataDir in code), ` +
      'or let entries end with the process by --in-memory (dataDir: false).'
    );
  }
  return message;
}
