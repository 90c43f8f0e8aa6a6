import { pathOfProperty } from './path.js';
import type { SQLQuery } from './sql-query.js';
import { seeksId, statementOf } from './statement.js';
import type { BoundQuery, Condition, Properties } from './syntax.js';

export function bindQuery(query: SQLQuery<object>, idProperties: readonly string[] = []): BoundQuery {
  return statementOf(query.where).bind(query.parameters, idProperties);
}

/** Matches the entries that equal a template in each property that is not null or undefined there. */
export function bindTemplate(properties: Properties, idProperties: readonly string[] = []): BoundQuery {
  const conditions: Condition[] = [];
  for (const name of Object.keys(properties)) {
    const value = properties[name];
    if (value == null) continue;
    const path = pathOfProperty(name);
    conditions.push({ kind: 'compare', path, operator: '=', value, coerce: !seeksId(path, [value], idProperties) });
  }
  return { condition: { kind: 'and', conditions }, groupBy: [], orderBy: [], offset: 0, limit: Infinity };
}
