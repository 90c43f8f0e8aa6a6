import { isDeepStrictEqual } from 'node:util';
import type { Class } from '../common/decorators.js';
import type { Properties } from '../query/syntax.js';
import { type ColumnType, type Decoder, DECODERS } from './shared/column-types.js';
import { setOwn } from './shared/set-own.js';
import { ValueError } from './shared/values.js';

export interface MappedColumn {
  readonly name: string;
  readonly property?: string | undefined;
  readonly type?: ColumnType | undefined;
}

/** Makes the error for a value that cannot be loaded. */
export type CellFault = (row: Properties, column: string, reason: string) => Error;

/** In SQL, a table's name after that of its schema, if it has one. */
export type TablePath = readonly string[];

/** Dots separate the parts of a name that was given for the table, and are part of one that comes from a type. */
export function tablePath(given: string | undefined, usual: string): TablePath {
  return given?.split('.') ?? [usual];
}

/** How the entries of one type correspond to the rows of one table. */
export class Mapping {
  readonly type: Class | string;
  readonly typeName: string;
  readonly table: string;
  readonly path: TablePath;
  readonly where: string | undefined;
  readonly query: string | undefined;
  readonly columns: readonly MappedColumn[];
  readonly #byColumn: ReadonlyMap<string, MappedColumn>;
  readonly #byProperty: ReadonlyMap<string, MappedColumn>;

  constructor(
    settings: Pick<Mapping, 'type' | 'typeName' | 'path' | 'where' | 'query' | 'columns'>,
    private readonly entryOf: (properties: Properties) => object,
  ) {
    ({ type: this.type, typeName: this.typeName, path: this.path } = settings);
    this.table = this.path.join('.');
    ({ where: this.where, query: this.query, columns: this.columns } = settings);
    this.#byColumn = new Map(this.columns.map((column) => [column.name, column]));
    this.#byProperty = new Map(this.columns.map((column) => [column.property ?? column.name, column]));
  }

  /** The same with more columns. */
  with(columns: readonly MappedColumn[]): Mapping {
    const { type, typeName, path, where, query } = this;
    return new Mapping({ type, typeName, path, where, query, columns: [...this.columns, ...columns] }, this.entryOf);
  }

  /** The column that is mapped to a property in so many words. */
  statedColumnOf(property: string): MappedColumn | undefined {
    return this.#byProperty.get(property);
  }

  columnOf(property: string): string {
    return this.#byProperty.get(property)?.name ?? property;
  }

  propertyOf(column: string): string {
    return this.#byColumn.get(column)?.property ?? column;
  }

  typeOf(column: string): ColumnType | undefined {
    return this.#byColumn.get(column)?.type;
  }

  /** Whether a whole number in the column is still one in the entry, so that the database can tell its partition. */
  keepsIntegers(column: string): boolean {
    return ['number', 'bigint'].includes(this.typeOf(column) ?? 'number');
  }

  /**
   * Makes entries of rows, which it may change. `natural` has the decoders that the columns' own types call for, and
   * `trim` is given each row when that is decoded.
   */
  entryMaker(
    natural: ReadonlyMap<string, Decoder> = new Map(),
    fault?: CellFault,
    trim?: (row: Properties) => void,
  ): (row: Properties) => object {
    const stated = this.columns.flatMap(({ name, type }) => (type ? [[name, DECODERS[type]] as const] : []));
    const decoders = [...new Map<string, Decoder>([...natural, ...stated])];
    const renames = this.columns.some(({ name, property = name }) => property !== name);
    return (row) => {
      for (const [column, decode] of decoders) {
        try {
          if (row[column] != null) row[column] = decode(row[column]);
        } catch (error) {
          throw this.#blame(error, row, column, fault);
        }
      }
      trim?.(row);
      return this.entryOf(renames ? this.#renamed(row, fault) : row);
    };
  }

  #renamed(row: Properties, fault: CellFault | undefined): Properties {
    const properties: Properties = {};
    for (const column in row) {
      const property = this.propertyOf(column);
      if (Object.hasOwn(properties, property) && !isDeepStrictEqual(properties[property], row[column])) {
        const error = new ValueError(`would lose a value, as "${this.columnOf(property)}" is mapped to "${property}"`);
        throw this.#blame(error, row, property, fault);
      }
      setOwn(properties, property, row[column]);
    }
    return properties;
  }

  #blame(error: unknown, row: Properties, column: string, fault: CellFault | undefined): unknown {
    if (fault && error instanceof ValueError) return fault(row, column, error.message);
    return ValueError.under(this.propertyOf(column), error);
  }
}
