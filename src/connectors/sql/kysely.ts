// What is used of Kysely. The build copies in only those parts, as the whole package is some 250 modules.
import { createQueryId, type QueryCompiler, type RawBuilder, sql } from 'kysely';

export { MysqlQueryCompiler, PostgresQueryCompiler, sql, SqliteQueryCompiler } from 'kysely';

export type Sql = RawBuilder<unknown>;

/** SQL that has been compiled for one database. */
export interface Statement {
  readonly sql: string;
  readonly parameters: readonly unknown[];
}

export type Compile = (statement: Sql | Statement) => Statement;

export function compilerOf(compiler: QueryCompiler): Compile {
  return (statement) => {
    if ('parameters' in statement) return statement;
    const { sql: text, parameters } = compiler.compileQuery(statement.toOperationNode(), createQueryId());
    return { sql: text, parameters };
  };
}

export function ids(names: readonly string[]): Sql {
  return sql.join(names.map((name) => sql.id(name)));
}

/** What follows VALUES, for a statement that is compiled once and given its parameters at each use. */
export function blankRows(count: number, width: number): Sql {
  return sql.join(Array<Sql>(count).fill(sql`(${sql.join(Array<null>(width).fill(null))})`));
}
