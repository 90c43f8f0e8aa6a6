import type { Class } from '../../common/decorators.js';
import { checkOptionNames, list, OptionError } from '../../common/options.js';
import { Mapping } from '../../connectors/mapping.js';
import { type ColumnType, DECODERS } from '../../connectors/shared/column-types.js';
import { text } from '../../connectors/shared/options.js';
import { nameOfClass } from '../../space/entries/graph/classes.js';
import { instanceWith } from '../../space/entries/graph/copy.js';
import { SpaceDocument } from '../../space/entries/space-document.js';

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

export interface DatabaseDataSourceOptions {
  /** Each is one query of the load. Those of one type must agree on the table, and the first gives its columns. */
  readonly mappings?: readonly MappingOptions[];
}

/** Checks the options of a data source. `ownOptions` names those that its class adds. */
export function mappingsOf(options: DatabaseDataSourceOptions, ownOptions: readonly string[]): Mapping[] {
  const mappings = list('mappings', checkOptionNames(options, [...ownOptions, 'mappings']).mappings ?? []).map(
    mappingOf,
  );
  const stray = mappings.find((one) =>
    mappings.some(({ typeName, table }) => typeName === one.typeName && table !== one.table),
  );
  if (stray) throw new OptionError('mappings', `give ${stray.typeName} two tables. Use a query to load from another.`);
  return mappings;
}

function mappingOf(options: MappingOptions): Mapping {
  const { type, table, where, query, columns = [] } = checkOptionNames(options, MAPPING_OPTIONS);
  const typeName = typeof type === 'function' ? nameOfClass(type) : text('type', type);
  list('columns', columns).forEach((column, at) => {
    const { name, property = name } = checkOptionNames(column, ['name', 'property', 'type']);
    text('name', name);
    if (columns.slice(0, at).some((other) => other.name === name || (other.property ?? other.name) === property)) {
      throw new OptionError('columns', `of ${typeName} map "${name}" or "${property}" twice`);
    }
    if (column.type !== undefined && !Object.hasOwn(DECODERS, column.type)) {
      throw new OptionError('type', `of the column "${name}" must be one of ${Object.keys(DECODERS).join(', ')}`);
    }
  });
  const texts = { where: where?.trim() || undefined, query: query?.trim() || undefined };
  return new Mapping({ type, typeName, table: text('table', table ?? typeName), ...texts, columns }, (properties) =>
    typeof type === 'string'
      ? new SpaceDocument(typeName, properties)
      : instanceWith(type.prototype as object, properties),
  );
}
