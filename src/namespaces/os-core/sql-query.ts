import { option } from '../../common/declaration.js';
import type { Class } from '../../common/decorators.js';
import { OptionError } from '../../common/options.js';
import { composite } from '../../kernel/values.js';
import { bindQuery } from '../../query/bind.js';
import { QueryError } from '../../query/query-error.js';
import { SQLQuery } from '../../query/sql-query.js';
import { typeOfEntry } from '../../space/entries/describe-entry.js';
import { builtInElement } from '../built-in-element.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { builtIn } from '../built-in.js';
import { knownValue } from '../static-values.js';
import { findEntryType } from './entry-type.js';
import { reportClause } from './where-clause.js';

interface Options {
  /** The class or type name that `class` or `className` stands for. */
  readonly entryType?: Class | string;
  readonly template?: object;
  readonly where?: string;
  readonly parameters?: unknown;
  readonly projections?: readonly string[];
}

function queryOf({ entryType, template, where, parameters = [], projections = [] }: Options): SQLQuery<object> {
  const type = template ? typeOfEntry(template) : (entryType as Class | string);
  return new SQLQuery<object>(type, where, ...[parameters].flat()).setProjections(...projections);
}

export const sqlQuery = builtIn({
  classNames: ['com.j_spaces.core.client.SQLQuery'],
  type: SQLQuery,
  options: {
    template: option.object(),
    class: option.text(),
    className: option.text(),
    where: option.text({ mayBeEmpty: true }),
    parameters: option.any(),
    projections: option.list(),
  },
  aliases: { typeName: 'className', query: 'where' },
  constructorArgs: ['className', 'where', 'parameters'],
  check(options) {
    checkClause(options);
    const [source, second] = ['template', 'class', 'className'].filter((name) => options.given(name));
    if (!source) throw new OptionError('className', 'is required, unless class or a template gives the type');
    if (second) {
      const { label, location } = options.given(second) ?? { label: second, location: options.location };
      options.context.ignored(location, label, `${options.given(source)?.label} gives the type of this query`);
    }
    if (source !== 'template') lookUpType(options, source);
  },
  create: queryOf,
});

export const parseSqlQuery = builtInElement(sqlQuery, { template: 'template' });

function checkClause(options: BuiltInOptions): void {
  const known = (name: string): unknown => knownValue(options.given(name)?.value);
  let atFault = 'where';
  try {
    const query = queryOf({ entryType: 'Entry', where: known('where') as string, parameters: known('parameters') });
    if (!options.given('parameters') || known('parameters') !== undefined) bindQuery(query);
    atFault = 'projections';
    query.setProjections(...((known('projections') as string[] | undefined) ?? []));
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    if (atFault === 'where') reportClause(error, options);
    else throw new OptionError(atFault, `is not a list of paths: ${error.message}`);
  }
}

function lookUpType(options: BuiltInOptions, source: string): void {
  const { context } = options;
  const { value, location = options.location } = options.given(source) ?? {};
  const name = knownValue(value);
  if (typeof name !== 'string' || name.trim() === '') throw new OptionError(source, 'must be the name of a type');
  let type: Class | string | undefined;
  context.afterDefinitions(async () => {
    type = await (source === 'class' ? context.findClass(name, location) : findEntryType(name, location, context));
  });
  options.set(
    'entryType',
    composite([], location, () => type),
  );
}
