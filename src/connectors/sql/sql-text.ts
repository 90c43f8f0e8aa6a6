import type { Cell, Filter, Sorting } from '../cold-table.js';
import type { SqlDialect } from './dialect.js';

export type SqlKind = SqlDialect['kind'];

/** Types that hold a double exactly, and that compare text by its code points. */
export const TYPES: Readonly<Record<SqlKind, Record<'key' | 'text' | 'number' | 'body', string>>> = {
  sqlite: { key: 'text', text: 'text', number: 'real', body: 'text' },
  postgres: { key: 'text collate "C"', text: 'text collate "C"', number: 'double precision', body: 'text' },
  mysql: { key: 'varbinary(255)', text: 'blob', number: 'double', body: 'longblob' },
};

/** Spells one statement, and gathers its parameters. Call it in the order of the text. */
export class SqlText {
  readonly parameters: Cell[] = [];

  constructor(private readonly kind: SqlKind) {}

  readonly name = (name: string): string => {
    const quote = this.kind === 'mysql' ? '`' : '"';
    return quote + name.replaceAll(quote, quote + quote) + quote;
  };

  readonly value = (value: Cell): string => {
    const place = this.parameters.push(value);
    return this.kind === 'postgres' ? `$${place}` : '?';
  };

  readonly condition = (filter: Filter): string => {
    if ('filters' in filter) {
      if (filter.filters.length === 0) return filter.kind === 'and' ? '1 = 1' : '1 = 0';
      return `(${filter.filters.map(this.condition).join(` ${filter.kind} `)})`;
    }
    const column = this.name(filter.column);
    if (filter.kind === 'compare') return `${column} ${filter.operator} ${this.value(filter.value)}`;
    const not = filter.negated ? 'not ' : '';
    return filter.kind === 'in'
      ? `${column} ${not}in (${filter.values.map(this.value).join()})`
      : `${column} is ${not}null`;
  };

  order(order: readonly Sorting[]): string {
    const keys = order.flatMap(({ column, descending, nullsFirst }) => [
      ...(nullsFirst === undefined ? [] : [`${this.name(column)} is null${nullsFirst ? ' desc' : ''}`]),
      this.name(column) + (descending ? ' desc' : ''),
    ]);
    return keys.length > 0 ? `order by ${keys.join()}` : '';
  }

  /** Ends an INSERT into `table`, so that it updates the row with the same key if `condition` holds for that. */
  onConflict(table: string, key: string, columns: readonly string[], condition: string): string {
    const names = columns.filter((column) => column !== key).map(this.name);
    if (this.kind === 'mysql') {
      const updates = names.map((name) => `${name} = if(${condition}, values(${name}), ${table}.${name})`);
      return `on duplicate key update ${updates.join()}`;
    }
    const updates = names.map((name) => `${name} = excluded.${name}`);
    return `on conflict (${this.name(key)}) do update set ${updates.join()} where ${condition}`;
  }
}
