import { SetupError } from '../../common/faults.js';
import { checkFormat, digest, FORMAT, OWN_TABLE, STAMP } from '../shared/archive-layout.js';
import { type Partitioning, typeFolder } from './partitioning.js';
import { descending, type Storage } from './storage.js';
import { type ColumnType, widen } from './values.js';

/** Holds each row's id as JSON text, in which the ids `1` and `"1"` differ. */
export const ID = '_spaceunit_id';

export interface Column {
  readonly name: string;
  readonly property: string;
  readonly type: ColumnType;
}

/** What all writers of a type agree on. Each change is a new version, whose columns are more or wider. */
export interface Layout {
  readonly format: number;
  readonly version: number;
  readonly typeName: string;
  readonly partitioning: Partitioning | undefined;
  /** The partition under which the schema files lie, as DuckDB wants one in every path. */
  readonly schemaPartition: string | undefined;
  readonly columns: readonly Column[];
}

/** Bytes have no text that both readers can cast them to, so they never share a column with other values. */
export function columnKey(property: string, type: ColumnType): string {
  return type === 'binary' ? `${property}\0` : property;
}

/** The same layout if its columns hold these, and otherwise its next version. */
export function extended(layout: Layout, needed: readonly Omit<Column, 'name'>[]): Layout {
  const columns = new Map(layout.columns.map((column) => [columnKey(column.property, column.type), column]));
  const { partitioning } = layout;
  // DuckDB takes names that differ by case alone for one.
  const taken = new Set(
    [ID, STAMP, '', partitioning?.key ?? '', ...layout.columns.map(({ name }) => name)].map(folded),
  );
  let hasChanged = layout.version === 0;
  for (const { property, type } of needed) {
    const key = columnKey(property, type);
    const known = columns.get(key);
    if (known && widen(known.type, type) === known.type) continue;
    let name = known?.name ?? (property === partitioning?.key ? `${property}_value` : property);
    while (!known && taken.has(folded(name))) name += `_${digest(name)}`;
    taken.add(folded(name));
    columns.set(key, { name, property, type: widen(known?.type ?? type, type) });
    hasChanged = true;
  }
  return hasChanged ? { ...layout, version: layout.version + 1, columns: [...columns.values()] } : layout;
}

const folded = (name: string): string => name.toLowerCase();

const folderOf = (typeName: string): string => `${OWN_TABLE}/types/${typeFolder(typeName)}`;

/** The latest version, if the archive has the type. */
export async function readLayout(storage: Storage, typeName: string, location: string): Promise<Layout | undefined> {
  const name = (await storage.list(folderOf(typeName))).find(descending.isName);
  if (name === undefined) return undefined;
  const path = `${folderOf(typeName)}/${name}`;
  const text = await storage.readText(path);
  let layout: Layout;
  try {
    layout = JSON.parse(text) as Layout;
  } catch (cause) {
    throw new SetupError(`${path} in ${location} is damaged: restore it, or archive elsewhere`, { cause });
  }
  checkFormat(layout.format, `${typeName} in ${location}`, FORMAT);
  if (layout.typeName === typeName) return layout;
  throw new SetupError(
    `The types ${layout.typeName} and ${typeName} would share a folder in ${location}: archive one of them elsewhere`,
  );
}

/** Resolves to false if another writer has published this version first. */
export function publishLayout(storage: Storage, layout: Layout): Promise<boolean> {
  const path = `${folderOf(layout.typeName)}/${descending.nameOf(layout.version)}.json`;
  return storage.putIfAbsent(path, Buffer.from(`${JSON.stringify(layout, null, 2)}\n`));
}
