import { EntryRejectedError, SetupError } from '../../common/faults.js';
import { GENERATED_ID, USUAL_IDS } from '../../query/ids.js';
import type { Mapping } from '../mapping.js';
import { nativeKeyOf, STAMP } from '../shared/archive-layout.js';
import type { ColumnType } from '../shared/column-types.js';
import { ValueError } from '../shared/values.js';
import { idPropertiesOf, type RecordedChange } from '../tables.js';
import { isRounded } from './archive/exact-values.js';
import { holdsJsonText, kindIn } from './archive/kinds.js';
import type { IdKind, SqlTable, TableColumn } from './dialect.js';
import { type Sql, sql } from './kysely.js';

const PLAIN_NUMERAL = /^(?!-0$)-?(0|[1-9]\d*)(\.\d+)?$/;

const STATED_KINDS: Partial<Record<ColumnType, IdKind>> = {
  string: 'text',
  decimal: 'text',
  'object-id': 'text',
  number: 'a number',
  bigint: 'a number',
  date: 'a Date',
};

export const RESPELT = 'its column would pad, trim or respell the id, and the row would load under another';

/** The parameters for one id, in the order of the key's columns. */
export type KeyValues = readonly unknown[];

/** Finds rows by their ids. Text must be spelt exactly as the id is, whatever the column's collation. */
export class Key {
  constructor(readonly columns: readonly TableColumn[]) {}

  /** The columns that hold a change's id. */
  static of(change: RecordedChange, mapping: Mapping, { columns, keys }: SqlTable): Key {
    const columnsOf = (properties: readonly string[]) => properties.map((property) => mapping.columnOf(property));
    const isKey = (names: readonly string[]) =>
      keys.some((key) => key.length === names.length && names.every((name) => key.includes(name)));
    const keyOf = (names: readonly string[]) =>
      new Key(
        names.map((one) =>
          asLoaded(
            columns.find(({ name }) => name === one)!,
            mapping,
          ),
        ),
      );
    const key = columnsOf(idPropertiesOf(change));
    if (isKey(key)) return keyOf(key);
    const isUsual = USUAL_IDS.includes(change.idProperty);
    // An archive's `_id` holds the id, whichever property that is.
    if (isUsual && isKey([GENERATED_ID]) && columns.some(({ name }) => name === STAMP)) return keyOf([GENERATED_ID]);

    const names = key.map((name) => `"${name}"`).join(', ');
    const wanted = key.length > 1 ? `columns ${names} that together are` : `a column ${names} that is`;
    const message = `The table "${mapping.table}" needs ${wanted} its primary key or unique, to hold the id of ${mapping.typeName}`;
    // Entries of an undeclared type may differ in their id property, and one that is odd must not hold up the others.
    const usual = isUsual ? USUAL_IDS.find((name) => isKey(columnsOf([name]))) : undefined;
    throw usual
      ? new EntryRejectedError(`${message}. If the id is "${usual}", declare that.`)
      : new SetupError(message);
  }

  valuesOf(change: RecordedChange): KeyValues {
    const { id, properties } = change;
    const names = idPropertiesOf(change);
    return [id].flat().map((part, at) => {
      const column = this.columns[at]!;
      const value = nativeKeyOf(part, properties[names[at]!]);
      if (column.isNumeric && typeof value === 'string' && !PLAIN_NUMERAL.test(value)) {
        throw new ValueError('is text that a column of numbers would respell, and so take for another id');
      }
      checkId(value, column);
      return column.encode(value);
    });
  }

  /** Whether the database might store the id in another spelling, and say nothing. */
  mayAlter(values: KeyValues): boolean {
    return this.columns.some(({ exactly, respells }, at) => {
      const text = String(values[at]);
      return exactly && (text.endsWith(' ') || respells?.(text));
    });
  }

  /** The condition for the rows that the database takes for those of the ids. The key's index serves it. */
  like(ids: readonly KeyValues[]): Sql {
    return this.#among(ids, false);
  }

  /** The condition for the rows of exactly these ids. */
  among(ids: readonly KeyValues[]): Sql {
    const hasText = this.columns.some(({ exactly }) => exactly);
    return hasText ? sql`${this.like(ids)} and ${this.#among(ids, true)}` : this.like(ids);
  }

  /** In the row of each id, its result. */
  choose(ids: readonly KeyValues[], resultAt: (at: number) => unknown, otherwise?: Sql): Sql {
    const isSimple = this.columns.length === 1;
    const cases = ids.map(
      (id, at) => sql`when ${isSimple ? this.#operand(id, 0, true) : this.#equal(id, true)} then ${resultAt(at)}`,
    );
    return sql`case ${isSimple ? this.#column(0, true) : sql``} ${sql.join(cases, sql` `)} else ${otherwise ?? sql`null`} end`;
  }

  #among(ids: readonly KeyValues[], isExact: boolean): Sql {
    if (this.columns.length === 1) {
      return sql`${this.#column(0, isExact)} in (${sql.join(ids.map((id) => this.#operand(id, 0, isExact)))})`;
    }
    const matches = ids.map((id) => this.#equal(id, isExact));
    return sql`(${sql.join(matches, sql` or `)})`;
  }

  #equal(id: KeyValues, isExact: boolean): Sql {
    const parts = this.columns.map((_, at) => sql`${this.#column(at, isExact)} = ${this.#operand(id, at, isExact)}`);
    return sql.join(parts, sql` and `);
  }

  #column(at: number, isExact: boolean): Sql {
    const { name, exactly } = this.columns[at]!;
    return isExact && exactly ? exactly(sql.id(name)) : sql.id(name);
  }

  #operand(id: KeyValues, at: number, isExact: boolean): unknown {
    const { exactly, operand } = this.columns[at]!;
    return operand && !(isExact && exactly) ? operand(id[at]) : id[at];
  }
}

/** A decimal column whose ids are numbers has no spelling to compare. */
export function byValue<Column extends TableColumn>(column: Column): Column {
  return column.isNumeric ? { ...column, exactly: undefined } : column;
}

/** The column with the kind of id that a load gives for it under this mapping. */
function asLoaded(column: TableColumn, mapping: Mapping): TableColumn {
  const { name, type = '', comment = '', isNumeric } = column;
  const [stated, own] = [mapping.typeOf(name), kindIn(comment)];
  if (holdsJsonText(type, own) || own === 'decimal') return { ...byValue(column), idKind: undefined };
  const idKind = column.idKind && (stated ? STATED_KINDS[stated] : own && isNumeric ? 'a number' : column.idKind);
  return { ...(idKind === 'text' ? column : byValue(column)), idKind };
}

/** Of the ids that a column would take for one, only that which a load gives back may have the row. */
function checkId(value: unknown, { name, type = '', idKind }: TableColumn): void {
  if (!idKind || value instanceof Uint8Array) return;
  const kind: IdKind = typeof value === 'string' ? 'text' : value instanceof Date ? 'a Date' : 'a number';
  if (kind !== idKind) {
    throw new ValueError(
      `its id is ${kind}, and the column "${name}" would load it as ${idKind}, which is another id. ` +
        `Write it as ${idKind}, or give that column a type in the mapping`,
    );
  }
  if (isRounded(type, value)) throw new ValueError(`its ${type} column cannot hold the id exactly`);
}
