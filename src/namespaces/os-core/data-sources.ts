import { attributeOf, type XmlElement } from '../../config/element.js';
import { sqlAddress } from '../../connectors/sql-databases.js';
import { constant } from '../../kernel/values.js';
import { type ColumnOptions, type MappingOptions, mappingsOf } from '../../persistency/sources/mapping-options.js';
import { MONGO_DATA_SOURCE_OPTIONS, MongoDataSource } from '../../persistency/sources/mongo-data-source.js';
import {
  SQL_DATA_SOURCE_OPTIONS,
  SqlDataSource,
  type SqlDataSourceOptions,
} from '../../persistency/sources/sql-data-source.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { builtIn } from '../built-in.js';
import { checkMongo, mongoLocation } from '../os-archive/mongo-client.js';
import { findEntryType } from './space-type.js';

function sqlLocation(options: BuiltInOptions): string | undefined {
  const url = options.known('url') as string | undefined;
  return url && sqlAddress(url, options.context.settings.root).location;
}

function checkMappings(options: BuiltInOptions): void {
  mappingsOf((options.known('mappings') ?? []) as MappingOptions[]);
}

export const sqlDataSource = builtIn({
  classNames: ['spaceunit#SqlDataSource'],
  type: SqlDataSource,
  options: SQL_DATA_SOURCE_OPTIONS,
  check(options) {
    checkMappings(options);
    sqlLocation(options);
  },
  children: { mapping: readMapping },
  location: sqlLocation,
  create(options: SqlDataSourceOptions, { root }) {
    const { scheme, target } = sqlAddress(options.url, root);
    return new SqlDataSource({ ...options, url: scheme === 'sqlite' ? `sqlite:${target}` : target });
  },
});

export const mongoDataSource = builtIn({
  classNames: ['spaceunit#MongoDataSource'],
  type: MongoDataSource,
  options: MONGO_DATA_SOURCE_OPTIONS,
  aliases: { url: 'uri', configRef: 'config' },
  check(options) {
    checkMappings(options);
    checkMongo(options);
  },
  children: { mapping: readMapping },
  location: mongoLocation,
});

const valueOf = (element: XmlElement, name: string): string | undefined => {
  const attribute = attributeOf(element, name);
  return attribute?.invalid ? undefined : attribute?.value.trim();
};

function readMapping(element: XmlElement, options: BuiltInOptions): void {
  const { context } = options;
  const typeName = valueOf(element, 'type-name');
  if (!typeName) return;
  const columns = element.children.flatMap((column) => {
    const name = valueOf(column, 'name');
    return name
      ? [{ name, property: valueOf(column, 'property'), type: valueOf(column, 'type') } as ColumnOptions]
      : [];
  });
  const [table, where, query] = ['table', 'where', 'query'].map((name) => valueOf(element, name));
  const collection = valueOf(element, 'collection');
  const mapping: MappingOptions = { type: typeName, table: table ?? collection, where, query, columns };
  if (table !== undefined && attributeOf(element, 'collection')) {
    context.diagnostics.error(element.location, `<${element.tag}> has both table and collection`, 'Keep one.');
  }
  options.append('mappings', constant(mapping, element.location));
  // The space, with its space-types, usually comes later in the file.
  context.afterDefinitions(async () => {
    Object.assign(mapping, { type: (await findEntryType(typeName, element.location, context)) ?? typeName });
  });
}
