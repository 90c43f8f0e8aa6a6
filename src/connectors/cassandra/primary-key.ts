import { SetupError } from '../../common/faults.js';
import { type DeclaredId, textOfId, USUAL_IDS } from '../../query/ids.js';
import type { Row } from '../archive.js';
import { keyIn, possibleKeys, quote } from '../shared/archive-layout.js';
import { ValueError } from '../shared/values.js';
import { type Column, fail, put } from './column.js';
import { ID_KIND, type TableDefinition } from './definition.js';
import { OtherIdKindError } from './id-kinds.js';
import { KeyIndex } from './key-index.js';
import { checkKey } from './limits.js';
import { longOf } from './numbers.js';
import type { TableSettings, TimeKey } from './options.js';
import { bucketEncoderFor, timeOf } from './time-buckets.js';
import { cannotHold, converterFor, nameOf } from './values.js';

/** A key column whose value follows from the time property. */
interface TimeColumn {
  readonly column: Column;
  readonly property: string;
  readonly encode: (time: number) => unknown;
}

const NUMERIC = /int$|^(decimal|double|float)$/;

/** How an entry's id and time fill the primary key of a table. */
export class PrimaryKey {
  readonly idNames: readonly string[];
  readonly ids: readonly Column[];
  /** Set where the versions of an id can differ in their time, and so in their key. */
  readonly index: KeyIndex | undefined;
  readonly #isOwn: boolean;
  readonly #idKind: Column | undefined;
  readonly #timeColumns: TimeColumn[];
  readonly #solePartitionKeys: string[];

  constructor(
    private readonly definition: TableDefinition,
    readonly columns: readonly Column[],
    private readonly columnOf: (property: string) => Column | undefined,
    declaredId: DeclaredId,
    { timeKey, ttl }: TableSettings,
  ) {
    this.#isOwn = definition.format !== undefined;
    this.#idKind = this.#isOwn ? columns.find(({ name }) => name === ID_KIND) : undefined;
    this.idNames = this.#idNamesFor(declaredId);
    const idColumns = this.idNames.map((property) => columnOf(property)!);
    // The ids 1, '1' and '01' are three entries, which must not become one row.
    this.ids = idColumns.map((id) =>
      NUMERIC.test(nameOf(id.type)) ? { ...id, convert: converterFor(id.type, false) } : id,
    );
    this.#timeColumns = timeKey ? this.#timeColumnsFor(timeKey) : [];

    const id = columns.filter((column) => column === this.#idKind || idColumns.includes(column));
    const rest = columns.filter((column) => !id.includes(column));
    const unfilled = rest.filter((key) => !this.#timeColumns.some(({ column }) => column === key));
    if (this.#isOwn && unfilled[0]) {
      throw this.#misfit(
        `has ${quote(unfilled[0].name)} in its PRIMARY KEY. ` +
          'Give the id, timeProperty and timeBucket that it was made with, or archive to another keyspace',
      );
    }
    const canMove = timeKey && (id.includes(columnOf(timeKey.property)!) ? unfilled : rest).length > 0;
    this.index = canMove ? new KeyIndex(definition, id, rest, ttl ?? definition.defaultTtl) : undefined;
    this.#solePartitionKeys = [definition, this.index?.definition].flatMap((table) =>
      table?.partitionKey.length === 1 ? table.partitionKey : [],
    );
  }

  /** Sets the parameters that follow from a row's id and time. */
  bind(row: Row, parameters: unknown[]): void {
    let property = '';
    try {
      for (let place = 0; place < this.ids.length; place++) {
        const column = this.ids[place]!;
        property = this.idNames[place]!;
        const key = keyIn(row, this.idNames, place);
        parameters[column.slot] =
          column.convert(this.#idKind && typeof key !== 'string' ? textOfId(key) : key) ??
          fail(this.#refusalOfId(column, key));
      }
      if (this.#idKind) parameters[this.#idKind.slot] = typeof row.id === 'string' ? 'text' : 'number';
      for (const time of this.#timeColumns) {
        property = time.property;
        const value = row.properties[property];
        put(parameters, time.column, time.encode(timeOf(value)) ?? fail(cannotHold(time.column.type, value)));
      }
    } catch (error) {
      throw ValueError.under(property, error);
    }
  }

  /** Throws a ValueError unless the parameters hold a whole key that Cassandra takes. */
  check(parameters: readonly unknown[]): void {
    for (const { name, slot } of this.columns) {
      try {
        checkKey(parameters[slot], !this.#solePartitionKeys.includes(name));
      } catch (error) {
        throw ValueError.under(this.idNames[this.ids.findIndex((id) => id.slot === slot)] ?? name, error);
      }
    }
  }

  #idNamesFor(declaredId: DeclaredId): readonly string[] {
    const idNames = possibleKeys(declaredId, this.#idKind !== undefined).find((names) =>
      names.every((property) => this.columns.includes(this.columnOf(property)!)),
    );
    if (idNames) return idNames;
    const wanted = declaredId ? declaredId.map(quote).join(', ') : `one of ${USUAL_IDS.map(quote).join(', ')}`;
    throw this.#misfit(`needs the id, ${wanted}, in its PRIMARY KEY`);
  }

  #timeColumnsFor({ property, bucket, column: name }: TimeKey): TimeColumn[] {
    const column = this.columnOf(name);
    const encode = column && this.columns.includes(column) && bucketEncoderFor(column.type, bucket);
    if (!encode) {
      throw this.#misfit(
        `needs ${quote(name)} in its PRIMARY KEY, with a type that holds the ${bucket.toLowerCase()} of ` +
          `${quote(property)}. Check bucketColumn, or archive to another keyspace`,
      );
    }
    const time = this.columnOf(property);
    if (!this.#isOwn || !time || this.idNames.includes(property)) return [{ column, property, encode }];
    // The key gets the millisecond. A time that has more than that also goes whole to a kind column.
    return [
      { column, property, encode },
      { column: time, property, encode: (at) => longOf(Math.floor(at)) },
    ];
  }

  #refusalOfId({ type }: Column, id: unknown): ValueError {
    const error = cannotHold(type, id);
    return this.#isOwn ? new OtherIdKindError(error.message) : error;
  }

  #misfit(reason: string): SetupError {
    return new SetupError(`The Cassandra table ${this.definition.qualifiedName} ${reason}`);
  }
}
