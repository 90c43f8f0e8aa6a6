// Gives a batch the table and the columns that it needs. Only a row that will be stored has a say in them.
import { UnavailableError } from '../../common/faults.js';
import type { Batch, Row } from '../archive.js';
import { ValueError } from '../shared/values.js';
import type { TableDefinition } from './definition.js';
import { isRefusal, rejectionFor } from './faults.js';
import { type KeyType, keyTypesOf } from './id-kinds.js';
import { layoutOf } from './layout.js';
import { MAX_COLUMNS } from './limits.js';
import { tryOut } from './send.js';
import type { CassandraSession } from './session.js';
import { CassandraTable, type NewColumn, type Write } from './table.js';

export type Refusals = Map<Row, ValueError>;

/** Reads the schema afresh. Each row of the batch ends in the result or in `refusals`. */
export async function prepareWrites(session: CassandraSession, batch: Batch, refusals: Refusals): Promise<Write[]> {
  const { schema } = session;
  const found = await schema.read(batch);
  const writes = found && bindEach(found, batch.rows, refusals);
  if (writes?.every(isComplete)) return writes;
  return schema.exclusively(async () => {
    const table = (await schema.read(batch)) ?? (await createTable(session, batch, refusals));
    return table ? extend(session, table, batch, refusals) : [];
  }, batch.signal);
}

async function createTable(
  { schema, settings }: CassandraSession,
  batch: Batch,
  refusals: Refusals,
): Promise<CassandraTable | undefined> {
  const draft = (keyTypes: KeyType[]): TableDefinition => ({
    ...schema.namesFor(batch.typeName),
    ...layoutOf(batch.declaredId, keyTypes, settings.timeKey),
    drops: new Map(),
  });
  const typesOf = (row: Row): KeyType[] => (batch.declaredId ? keyTypesOf(row) : ['text', 'text']);
  const storable = commonestFirst(batch.rows, (row) => typesOf(row).join()).flatMap((rows) => {
    const table = new CassandraTable(draft(typesOf(rows[0]!)), batch.declaredId, settings);
    return bindEach(table, rows, refusals).map(({ row }) => typesOf(row));
  });
  const commonest = commonestFirst(storable, String)[0]?.[0];
  if (!commonest) return undefined;
  const hasFraction = (place: number): boolean => storable.some((types) => types[place] === 'decimal');
  const definition = draft(
    commonest.map((type, place) => (type === 'varint' && hasFraction(place) ? 'decimal' : type)),
  );
  await schema.createTable(definition);
  return (await schema.read(batch)) ?? notVisible(definition);
}

/** Adds columns until each row has all of its own, or is refused. */
async function extend(
  session: CassandraSession,
  table: CassandraTable,
  batch: Batch,
  refusals: Refusals,
): Promise<Write[]> {
  const { schema } = session;
  let groupsAtOnce = Infinity;
  for (;;) {
    batch.signal?.throwIfAborted();
    const writes = bindEach(table, batch.rows, refusals);
    if (writes.every(isComplete)) {
      await schema.recordFormat(table.definition);
      return writes;
    }
    const { columns, groups } = await chooseColumns(session, writes, groupsAtOnce, refusals);
    if (columns.length === 0) continue;
    try {
      await schema.addColumns(table.definition, columns);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      // The server has limits of its own. One group at a time shows whose columns it will not have.
      if (groups.length === 1) for (const { row } of groups[0]!) refusals.set(row, rejectionFor(error));
      groupsAtOnce = 1;
      continue;
    }
    // Another process may have been first, and with other types.
    table = (await schema.read(batch)) ?? notVisible(table.definition);
    const names = new Set(table.definition.columns.map(({ name }) => name));
    if (!columns.every(({ name }) => names.has(name))) notVisible(table.definition);
  }
}

/** Rows that lack the same columns are a group. One that does not go with those before it waits for the next round. */
async function chooseColumns(
  { client }: CassandraSession,
  writes: Write[],
  groupsAtOnce: number,
  refusals: Refusals,
): Promise<{ columns: NewColumn[]; groups: Write[][] }> {
  const chosen = new Map<string, NewColumn>();
  const groups: Write[][] = [];
  const needsOf = ({ lacking }: Write): string =>
    JSON.stringify(lacking.map(({ name, type }) => `${name} ${type}`).sort());
  for (const group of commonestFirst(
    writes.filter((write) => !isComplete(write)),
    needsOf,
  )) {
    const { lacking, table } = group[0]!;
    const added = lacking.filter(({ name }) => !chosen.has(name));
    if (added.length === 0 || table.definition.columns.length + chosen.size + added.length > MAX_COLUMNS) continue;
    if (lacking.some(({ name, type }) => (chosen.get(name)?.type ?? type) !== type)) continue;
    for (const write of group) {
      const rejection = await tryOut(client, write);
      if (rejection) {
        refusals.set(write.row, rejection);
        continue;
      }
      for (const column of added) chosen.set(column.name, column);
      groups.push(group);
      break;
    }
    if (groups.length >= groupsAtOnce) break;
  }
  return { columns: [...chosen.values()], groups };
}

function bindEach(table: CassandraTable, rows: readonly Row[], refusals: Refusals): Write[] {
  return rows.flatMap((row) => {
    try {
      return refusals.has(row) ? [] : [table.bind(row)];
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      refusals.set(row, error);
      return [];
    }
  });
}

/** Groups that are equally large go by their keys, so the order of the items decides nothing. */
function commonestFirst<T>(items: readonly T[], keyOf: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups]
    .sort(([keyA, a], [keyB, b]) => b.length - a.length || (keyA < keyB ? -1 : 1))
    .map(([, group]) => group);
}

function isComplete({ lacking }: Write): boolean {
  return lacking.length === 0;
}

function notVisible({ qualifiedName }: TableDefinition): never {
  throw new UnavailableError(`A change to the table ${qualifiedName} is not visible yet`);
}
