// How the archives of every SQL database name their tables and columns.
import { SetupError } from '../../../common/faults.js';
import { type DeclaredId, USUAL_IDS } from '../../../query/ids.js';
import type { TablePath } from '../../mapping.js';
import { checkFormat, possibleKeys, quote, STAMP } from '../../shared/archive-layout.js';
import { checkName, ValueError } from '../../shared/values.js';

export interface Naming {
  /** Whether a table cannot have two columns that `fold` makes equal. */
  readonly ignoresCase: boolean;
  fold(name: string): string;
  /** The name itself, if the database takes it, and otherwise its `twin`. */
  table(typeName: string): string;
  column(property: string): string;
  /** The name with a suffix. */
  twin(name: string): string;
}

export interface NamedColumn {
  readonly name: string;
  /** The user has defined it, so it matches a property as an unquoted name would. */
  readonly isUsers: boolean;
  /** The handler may rename it. */
  readonly isMovable: boolean;
}

export const foldAscii = (name: string): string => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

/** A column that is there, or the name of a new one, for which another may have to take the name of its twin. */
export type Place<Column> = { column: Column } | { column?: undefined; name: string; displaced?: Column };

/** Where a property goes that is not in the key. */
export function placeOf<Column extends NamedColumn>(
  property: string,
  columns: readonly Column[],
  key: readonly Column[],
  naming: Naming,
): Place<Column> {
  checkName(property);
  if (property === STAMP) throw new ValueError('has the name of the column that holds the version stamp');
  const [name, twin] = [naming.column(property), naming.twin(property)];
  const named = (wanted: string) => columns.find((column) => column.name === wanted);
  const known = [named(name), named(twin)].find((column) => column && !key.includes(column));
  if (known) return { column: known };

  const alike = matching(name, columns, naming);
  if (!alike) return { name };
  if (alike.isUsers && !key.includes(alike)) return { column: alike };
  if (!naming.ignoresCase && alike.name !== name) return { name };
  // Whichever came first, the plain name goes to the spelling that stays in lower case the longest.
  const isMovable = alike.isMovable && !key.includes(alike) && !matching(naming.twin(alike.name), columns, naming);
  return isMovable && name > alike.name ? { name, displaced: alike } : { name: twin };
}

/** The column of this name, or else one that differs from it in case alone. */
export function matching<Column extends { readonly name: string }>(
  name: string,
  columns: readonly Column[],
  naming: Naming,
): Column | undefined {
  const folded = naming.fold(name);
  return columns.find((one) => one.name === name) ?? columns.find((one) => naming.fold(one.name) === folded);
}

/** The columns that hold the id, and the properties that they are named after. `isKey` says which would serve. */
export function findKey<Column extends { readonly name: string }>(
  declaredId: DeclaredId,
  takesAnyId: boolean,
  columns: readonly Column[],
  naming: Naming,
  isKey: (names: readonly string[]) => boolean,
): { key: Column[]; keyNames: readonly string[] } | undefined {
  const key = possibleKeys(declaredId, takesAnyId)
    .map((names) => names.map((part) => matching(naming.column(part), columns, naming)))
    .find((parts): parts is Column[] => parts.every((part) => part !== undefined) && isKey(parts.map(nameOf)));
  const usualNameOf = ({ name }: Column) => (USUAL_IDS.includes(name) ? name : naming.fold(name));
  return key && { key, keyNames: declaredId && !takesAnyId ? declaredId : key.map(usualNameOf) };
}

export const nameOf = ({ name }: { readonly name: string }): string => name;

export function lacksKey(where: string, declaredId: DeclaredId): SetupError {
  const wanted = declaredId ? declaredId.map(quote).join(', ') : `one of ${USUAL_IDS.map(quote).join(', ')}`;
  return new SetupError(`${where} needs a PRIMARY KEY or UNIQUE constraint on the id: ${wanted}`);
}

/** The comment on the stamp column. */
export const markFor = (format: number, typeName: string): string =>
  `spaceunit format ${format}, type ${encodeURIComponent(typeName)}`;

/** The format and the type that such a comment records. */
export function readMark(comment: string, where: string): { format: number; owner: string } | undefined {
  const [, format, owner = ''] = /^spaceunit format (\d+), type (\S*)$/.exec(comment) ?? [];
  if (!format) return undefined;
  checkFormat(Number(format), where);
  return { format: Number(format), owner: decodeURIComponent(owner) };
}

/** Whether a type must look further. A table with the mark of a wholly different type is one that the user has renamed. */
export function ownedByAnother(
  owner: string,
  { typeName, table }: { readonly typeName: string; readonly table: TablePath | undefined },
  naming: Naming,
  where: string,
): boolean {
  if (owner === typeName) return false;
  if (table) throw new SetupError(`${where} holds the type ${quote(owner)}. Map ${quote(typeName)} to another table.`);
  return naming.fold(owner) === naming.fold(typeName);
}
