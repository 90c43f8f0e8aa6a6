import { Refusal } from '../../archive/database/refusal.js';
import { text } from '../../archive/database/options.js';
import type { Class } from '../../common/decorators.js';
import { checkOptionNames, list, OptionError, required } from '../../common/options.js';
import type { Properties } from '../../query/syntax.js';
import { nameOfClass } from '../../space/entries/graph/classes.js';
import { instanceWith } from '../../space/entries/graph/copy.js';
import { SpaceDocument } from '../../space/entries/space-document.js';
import { type ColumnType, type Decoder, DECODERS } from './column-types.js';

export interface ColumnOptions {
  readonly name: string;
  /** By default, the column's name. */
  readonly property?: string;
  /** What to read the column as, where its own type does not say. */
  readonly type?: ColumnType;
}

export interface MappingOptions {
  /** A document type's name, or a class. */
  readonly type: Class | string;
  /** The table or collection. By default, the type's name. */
  readonly table?: string;
  /** Which rows to load: a condition in SQL, or a MongoDB filter as JSON. */
  readonly where?: string;
  /** What to load instead of the table: a SELECT, or a MongoDB pipeline as JSON. */
  readonly query?: string;
  /** The exceptions. Any other column is the property of its own name. */
  readonly columns?: readonly ColumnOptions[];
}

const MAPPING_OPTIONS: readonly (keyof MappingOptions)[] = ['type', 'table', 'where', 'query', 'columns'];

/** How the entries of one type correspond to the rows of one table. */
export class Mapping {
  readonly type: Class | string;
  readonly typeName: string;
  readonly table: string;
  readonly where: string | undefined;
  readonly query: string | undefined;
  readonly #byColumn = new Map<string, ColumnOptions>();
  readonly #byProperty = new Map<string, ColumnOptions>();
  readonly #renames: boolean;

  constructor(options: MappingOptions) {
    const { type, table, where, query, columns = [] } = checkOptionNames(options, MAPPING_OPTIONS);
    this.type = required('type', type);
    this.typeName = typeof type === 'function' ? nameOfClass(type) : text('type', type);
    this.table = text('table', table ?? this.typeName);
    this.where = where?.trim() || undefined;
    this.query = query?.trim() || undefined;
    for (const column of list('columns', columns)) {
      const { name, property = name } = checkOptionNames(column, ['name', 'property', 'type']);
      if (this.#byColumn.has(text('name', name)) || this.#byProperty.has(property)) {
        throw new OptionError('columns', `of ${this.typeName} map "${name}" or "${property}" twice`);
      }
      if (column.type !== undefined && !Object.hasOwn(DECODERS, column.type)) {
        throw new OptionError('type', `of the column "${name}" must be one of ${Object.keys(DECODERS).join(', ')}`);
      }
      this.#byColumn.set(name, column);
      this.#byProperty.set(property, column);
    }
    this.#renames = columns.some(({ name, property = name }) => property !== name);
  }

  get columns(): ColumnOptions[] {
    return [...this.#byColumn.values()];
  }

  /** The column that is mapped to a property in so many words. */
  statedColumnOf(property: string): ColumnOptions | undefined {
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
    const { type, typeName } = this;
    return (row) => {
      for (const [column, decode] of decoders) {
        try {
          if (row[column] != null) row[column] = decode(row[column]);
        } catch (error) {
          throw Refusal.under(this.propertyOf(column), error);
        }
      }
      const properties = this.#renames ? this.#renamed(row) : row;
      if (typeof type === 'string') return new SpaceDocument(typeName, properties);
      return instanceWith(type.prototype as object, properties);
    };
  }

  #renamed(row: Properties): Properties {
    const properties: Properties = {};
    for (const column in row) properties[this.propertyOf(column)] = row[column];
    return properties;
  }
}
