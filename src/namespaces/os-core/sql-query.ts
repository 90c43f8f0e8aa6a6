import { option } from '../../common/declaration.js';
import type { Class } from '../../common/decorators.js';
import type { SourceLocation } from '../../common/diagnostic.js';
import { OptionError } from '../../common/options.js';
import { composite } from '../../kernel/values.js';
import { QueryError } from '../../query/query-error.js';
import { bindQuery, SQLQuery } from '../../query/sql-query.js';
import { typeOfEntry } from '../../space/entries/entry-forms.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { builtIn } from '../built-in.js';
import { findEntryType } from './space-type.js';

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
  children: { template: 'template' },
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

function checkClause(options: BuiltInOptions): void {
  let atFault = 'where';
  try {
    const query = queryOf({
      entryType: 'Entry',
      where: options.known('where') as string,
      parameters: options.known('parameters'),
    });
    if (!options.given('parameters') || options.known('parameters') !== undefined) bindQuery(query);
    atFault = 'projections';
    query.setProjections(...((options.known('projections') as string[] | undefined) ?? []));
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    if (atFault === 'where') reportClause(error, options);
    else throw new OptionError(atFault, `is not a list of paths: ${error.message}`);
  }
}

function lookUpType(options: BuiltInOptions, source: string): void {
  const { context } = options;
  const { location } = options.given(source) ?? options;
  const name = options.known(source);
  if (typeof name !== 'string' || name.trim() === '') throw new OptionError(source, 'must be the name of a type');
  let type: Class | string | undefined;
  context.afterDefinitions(async () => {
    type = await (source === 'class' ? context.findClass(name, location) : findEntryType(name, location, context));
  });
  const resolved = composite([], location, () => type);
  options.set('entryType', resolved);
}

/** Reports a fault in a where clause, at its own column if the clause stands in the file's line as it is. */
function reportClause(error: QueryError, options: BuiltInOptions): void {
  const { value, location = options.location } = options.given('where') ?? {};
  const at = value?.location ?? location;
  const column = error.column && columnInFile(at, error.column);
  const message = column ? error.message.replace(/, at column \d+:\n.*$/s, '') : error.message;
  options.context.diagnostics.error({ ...at, column: column ?? at.column }, `in the where clause: ${message}`);
}

function columnInFile({ sourceLine = '', column }: SourceLocation, inClause: number): number | undefined {
  // An entity such as &lt; is one character of the clause. A placeholder has no fixed length.
  const character = String.raw`(?:&[^;]*;|(?!\2|\$\{)[^&])`;
  const upToFault = new RegExp(String.raw`^((?:[\w:-]+\s*=\s*)(["'])${character}{${inClause - 1}})`);
  const [before] = upToFault.exec(sourceLine.slice(column - 1)) ?? [];
  return before === undefined ? undefined : column + before.length;
}
