import type { Class } from '../common/decorators.js';
import type { Properties } from '../query/syntax.js';
import { type ColumnType, type Decoder, DECODERS } from './shared/column-types.js';
import { ValueError } from './shared/values.js';

export interface MappedColumn {
  readonly name: string;
  readonly property?: string | undefined;
  readonly type?: ColumnType | undefined;
}

/** How the entries of one type correspond to the rows of one table. */
export class Mapping {
  readonly type: Class | string;
  readonly typeName: string;
  readonly table: string;
  readonly where: string | undefined;
  readonly query: string | undefined;
  readonly columns: readonly MappedColumn[];
  readonly #byColumn: ReadonlyMap<string, MappedColumn>;
  readonly #byProperty: ReadonlyMap<string, MappedColumn>;

  constructor(
    settings: Pick<Mapping, 'type' | 'typeName' | 'table' | 'where' | 'query' | 'columns'>,
    private readonly entryOf: (properties: Properties) => object,
  ) {
    ({ type: this.type, typeName: this.typeName, table: this.table } = settings);
    ({ where: this.where, query: this.query, columns: this.columns } = settings);
    this.#byColumn = new Map(this.columns.map((column) => [column.name, column]));
    this.#byProperty = new Map(this.columns.map((column) => [column.property ?? column.name, column]));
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

  /** Makes entries of rows, which it may change. `natural` has the decoders that the columns' own types call for. */
  entryMaker(natural: ReadonlyMap<string, Decoder> = new Map()): (row: Properties) => object {
    const stated = this.columns.flatMap(({ name, type }) => (type ? [[name, DECODERS[type]] as const] : []));
    const decoders = [...new Map<string, Decoder>([...natural, ...stated])];
    const renames = this.columns.some(({ name, property = name }) => property !== name);
    return (row) => {
      for (const [column, decode] of decoders) {
        try {
          if (row[column] != null) row[column] = decode(row[column]);
        } catch (error) {
          throw ValueError.under(this.propertyOf(column), error);
        }
      }
      return this.entryOf(renames ? this.#renamed(row) : row);
    };
  }

  #renamed(row: Properties): Properties {
    const properties: Properties = {};
    for (const column in row) properties[this.propertyOf(column)] = row[column];
    return properties;
  }
}
