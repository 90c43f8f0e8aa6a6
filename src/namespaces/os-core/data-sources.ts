import { attributeOf, type XmlElement } from '../../config/element.js';
import { sqlAddress } from '../../connectors/sql-databases.js';
import { kindWithMethod } from '../../kernel/kinds.js';
import { constant } from '../../kernel/values.js';
import type { ColumnOptions, MappingOptions } from '../../persistency/sources/mapping-options.js';
import { MongoDataSource, type MongoDataSourceOptions } from '../../persistency/sources/mongo-data-source.js';
import { SqlDataSource, type SqlDataSourceOptions } from '../../persistency/sources/sql-data-source.js';
import { builtInElement } from '../built-in-element.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { builtIn } from '../built-in.js';
import { checkWith } from '../static-values.js';
import { NUMBER, TEXT } from '../option-specs.js';
import { knownOptions } from '../os-archive/handler.js';
import { findEntryType } from './entry-type.js';

/** Every built-in bean is offered the unit's logger, and a data source logs nothing. */
const withoutLogger = <Options>(options: Options): Options => ({ ...options, logger: undefined });

export const sqlDataSource = builtIn({
  classNames: ['spaceunit#SqlDataSource'],
  type: SqlDataSource,
  options: { url: { ...TEXT, required: true }, connectTimeout: NUMBER, mappings: { type: 'list' } },
  check(options) {
    const known = knownOptions(options);
    if (known) checkWith(SqlDataSource, known);
  },
  create(options: SqlDataSourceOptions, { root }) {
    const { scheme, target } = sqlAddress(options.url, root);
    return new SqlDataSource({ ...withoutLogger(options), url: scheme === 'sqlite' ? `sqlite:${target}` : target });
  },
  lifecycle: { destroy: (bean) => bean.destroy() },
});

export const mongoDataSource = builtIn({
  classNames: ['spaceunit#MongoDataSource'],
  type: MongoDataSource,
  options: {
    uri: { ...TEXT, aliases: ['url'] },
    config: { type: kindWithMethod('a MongoClient', 'db'), aliases: ['configRef'] },
    db: TEXT,
    writeConcern: TEXT,
    requestTimeout: NUMBER,
    mappings: { type: 'list' },
  },
  check(options) {
    const known = knownOptions(options);
    if (known) checkWith(MongoDataSource, known);
  },
  create: (options: MongoDataSourceOptions) => new MongoDataSource(withoutLogger(options)),
  lifecycle: { destroy: (bean) => bean.destroy() },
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
  const mapping: MappingOptions = {
    type: typeName,
    table: table ?? valueOf(element, 'collection'),
    where,
    query,
    columns,
  };
  if (table !== undefined && attributeOf(element, 'collection')) {
    context.diagnostics.error(element.location, `<${element.tag}> has both table and collection`, 'Keep one.');
  }
  options.append('mappings', constant(mapping, element.location));
  // The space, with its space-types, usually comes later in the file.
  context.afterDefinitions(async () => {
    Object.assign(mapping, { type: (await findEntryType(typeName, element.location, context)) ?? typeName });
  });
}

export const parseSqlDataSource = builtInElement(sqlDataSource, { mapping: readMapping });
export const parseMongoDataSource = builtInElement(mongoDataSource, { mapping: readMapping });
