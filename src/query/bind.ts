import { pathOfProperty } from './path.js';
import type { SQLQuery } from './sql-query.js';
import { statementOf } from './statement.js';
import type { BoundQuery, Condition, Properties } from './syntax.js';

export function bindQuery(query: SQLQuery<object>): BoundQuery {
  return statementOf(query.where).bind(query.parameters);
}

/** Matches the entries that equal a template in each property that is not null or undefined there. */
export function bindTemplate(properties: Properties): BoundQuery {
  const conditions: Condition[] = [];
  for (const name of Object.keys(properties)) {
    const value = properties[name];
    if (value != null) conditions.push({ kind: 'compare', path: pathOfProperty(name), operator: '=', value });
  }
  return { condition: { kind: 'and', conditions }, groupBy: [], orderBy: [], offset: 0, limit: Infinity };
}
