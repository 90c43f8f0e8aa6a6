import Database from 'libsql';

/** Another unit that shares the folder may have the file open for a moment, to look for stranded entries. */
const LOCK_PATIENCE = 2000;

/** A connection to a SQLite file that prepares each statement once. */
export class Statements {
  readonly #database: Database.Database;
  readonly #prepared = new Map<string, Database.Statement>();

  constructor(file: string) {
    this.#database = new Database(file, { timeout: LOCK_PATIENCE });
  }

  exec(sql: string): void {
    this.#database.exec(sql);
  }

  run(sql: string, values: readonly unknown[]): void {
    this.#statement(sql).run(values);
  }

  rows<Row extends unknown[]>(sql: string, values: readonly unknown[] = []): Row[] {
    return (this.#statement(sql).all(values) as object[]).map(
      (row) =>
        Object.values(row).map((value: unknown) => (value instanceof ArrayBuffer ? Buffer.from(value) : value)) as Row,
    );
  }

  number(sql: string): number {
    return this.rows<[number]>(sql)[0]![0];
  }

  transaction(work: () => void): void {
    this.exec('BEGIN EXCLUSIVE');
    try {
      work();
      this.exec('COMMIT');
    } catch (error) {
      if (this.#database.inTransaction) this.exec('ROLLBACK');
      throw error;
    }
  }

  close(): void {
    this.#database.close();
  }

  #statement(sql: string): Database.Statement {
    if (!this.#prepared.has(sql)) this.#prepared.set(sql, this.#database.prepare(sql));
    return this.#prepared.get(sql)!;
  }
}
