import { option, type OptionsOf, readOptions } from '../../common/declaration.js';
import type { Class } from '../../common/decorators.js';
import { OptionError, text } from '../../common/options.js';
import { Mapping, tablePath } from '../../connectors/mapping.js';
import { type ColumnType, DECODERS } from '../../connectors/shared/column-types.js';
import { nameOfClass } from '../../space/entries/graph/classes.js';
import { instanceWith } from '../../space/entries/graph/copy.js';
import { SpaceDocument } from '../../space/entries/space-document.js';

export const COLUMN_OPTIONS = {
  /** The column or field. */
  name: option.text().required(),
  /** The property. By default, the column's name. */
  property: option.text(),
  /** What to read the column as, where its own type does not say. */
  type: option.choice(...(Object.keys(DECODERS) as ColumnType[])),
};

export interface ColumnOptions extends OptionsOf<typeof COLUMN_OPTIONS> {}

export const MAPPING_OPTIONS = {
  /** A document type's name, or a class. */
  type: option.any<Class | string>().required(),
  /** The table or collection. By default, the type's name. */
  table: option.text(),
  /** Which rows to load: a condition in SQL, or a MongoDB filter as JSON. */
  where: option.text({ mayBeEmpty: true }),
  /** What to load instead of the table: a SELECT, or a MongoDB pipeline as JSON. */
  query: option.text({ mayBeEmpty: true }),
  /** The exceptions. Any other column is the property of its own name. */
  columns: option.list<ColumnOptions>().default([]),
};

export interface MappingOptions extends OptionsOf<typeof MAPPING_OPTIONS> {}

export const DATA_SOURCE_OPTIONS = {
  /** Each is one query of the load. Those of one type must agree on the table, and the first gives its columns. */
  mappings: option.list<MappingOptions>().default([]),
};

export function mappingsOf(given: readonly MappingOptions[]): Mapping[] {
  const mappings = given.map(mappingOf);
  const stray = mappings.find((one) =>
    mappings.some(({ typeName, table }) => typeName === one.typeName && table !== one.table),
  );
  if (stray) throw new OptionError('mappings', `give ${stray.typeName} two tables. Use a query to load from another.`);
  return mappings;
}

function mappingOf(options: MappingOptions): Mapping {
  const { type, table, where, query, columns } = readOptions(MAPPING_OPTIONS, options);
  const typeName = typeof type === 'function' ? nameOfClass(type) : text('type', type);
  columns.forEach((column, at) => {
    const { name, property = name } = readOptions(COLUMN_OPTIONS, column);
    if (columns.slice(0, at).some((other) => other.name === name || (other.property ?? other.name) === property)) {
      throw new OptionError('columns', `of ${typeName} map "${name}" or "${property}" twice`);
    }
  });
  const texts = { where: where?.trim() || undefined, query: query?.trim() || undefined };
  return new Mapping({ type, typeName, path: tablePath(table, typeName), ...texts, columns }, (properties) =>
    typeof type === 'string'
      ? new SpaceDocument(typeName, properties)
      : instanceWith(type.prototype as object, properties),
  );
}
