import { EntryRejectedError, SetupError } from '../../common/faults.js';
import { GENERATED_ID, USUAL_IDS } from '../../query/ids.js';
import type { Mapping } from '../mapping.js';
import { nativeKeyOf, STAMP } from '../shared/archive-layout.js';
import { ValueError } from '../shared/values.js';
import { idPropertiesOf, type RecordedChange } from '../tables.js';
import type { SqlTable, TableColumn } from './dialect.js';
import { type Sql, sql } from './kysely.js';

const PLAIN_NUMERAL = /^(?!-0$)-?(0|[1-9]\d*)(\.\d+)?$/;

/** The parameters for one id, in the order of the key's columns. */
export type KeyValues = readonly unknown[];

/** Finds rows by their ids. Text must be spelt exactly as the id is, whatever the column's collation. */
export class Key {
  /** Each column as it is compared exactly. */
  readonly #exact: readonly Sql[];

  constructor(readonly columns: readonly TableColumn[]) {
    this.#exact = columns.map(({ name, exactly }) => exactly?.(sql.id(name)) ?? sql.id(name));
  }

  /** The columns that hold a change's id. */
  static of(change: RecordedChange, mapping: Mapping, { columns, keys }: SqlTable): Key {
    const columnsOf = (properties: readonly string[]) => properties.map((property) => mapping.columnOf(property));
    const isKey = (names: readonly string[]) =>
      keys.some((key) => key.length === names.length && names.every((name) => key.includes(name)));
    const keyOf = (names: readonly string[]) => new Key(names.map((one) => columns.find(({ name }) => name === one)!));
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
      return column.encode(value);
    });
  }

  /** Whether the database might store the id in another spelling, and say nothing. */
  mayAlter(values: KeyValues): boolean {
    return this.columns.some(({ exactly, respells }, at) => exactly && (respells || String(values[at]).endsWith(' ')));
  }

  /** The condition for the rows that the database takes for those of the ids. The key's index serves it. */
  like(ids: readonly KeyValues[]): Sql {
    return this.#among(
      this.columns.map(({ name }) => sql.id(name)),
      ids,
    );
  }

  /** The condition for the rows of exactly these ids. */
  among(ids: readonly KeyValues[]): Sql {
    const hasText = this.columns.some(({ exactly }) => exactly);
    return hasText ? sql`${this.like(ids)} and ${this.#among(this.#exact, ids)}` : this.like(ids);
  }

  /** In the row of each id, its result. */
  choose(ids: readonly KeyValues[], resultAt: (at: number) => unknown, otherwise?: Sql): Sql {
    const isSimple = this.columns.length === 1;
    const cases = ids.map(
      (id, at) => sql`when ${isSimple ? this.#operand(id, 0) : this.#equal(this.#exact, id)} then ${resultAt(at)}`,
    );
    return sql`case ${isSimple ? this.#exact[0] : sql``} ${sql.join(cases, sql` `)} else ${otherwise ?? sql`null`} end`;
  }

  #among(columns: readonly Sql[], ids: readonly KeyValues[]): Sql {
    if (columns.length === 1) return sql`${columns[0]} in (${sql.join(ids.map((id) => this.#operand(id, 0)))})`;
    const matches = ids.map((id) => this.#equal(columns, id));
    return sql`(${sql.join(matches, sql` or `)})`;
  }

  #equal(columns: readonly Sql[], id: KeyValues): Sql {
    const parts = columns.map((column, at) => sql`${column} = ${this.#operand(id, at)}`);
    return sql.join(parts, sql` and `);
  }

  #operand(id: KeyValues, at: number): unknown {
    return this.columns[at]!.operand?.(id[at]) ?? id[at];
  }
}
