import { SpaceUnitError } from '../../../common/errors.js';
import { UnavailableError } from '../../../common/faults.js';
import { withTimeout } from '../../../common/timeout.js';
import type { Properties } from '../../../query/syntax.js';
import type { TablePath } from '../../mapping.js';
import type { ServerSession } from '../dialect.js';
import { type Sql, sql } from '../kysely.js';
import type { SessionPool } from '../pool.js';
import type { ArchiveDialect } from './dialect.js';

export interface LinkSettings {
  readonly dialect: ArchiveDialect;
  readonly pool: SessionPool<ServerSession>;
  readonly location: string;
  /** How many milliseconds to wait for each request. */
  readonly timeout: number;
}

/** A session whose requests have a time limit, and that outlives a transaction which the server has refused. */
export class Link {
  readonly dialect: ArchiveDialect;

  private constructor(
    private readonly settings: LinkSettings,
    readonly session: ServerSession,
  ) {
    this.dialect = settings.dialect;
  }

  static async use<T>(settings: LinkSettings, work: (link: Link) => Promise<T>): Promise<T> {
    const { session, release } = await inTime(settings, (signal) => settings.pool.lease(signal));
    let isDone = false;
    try {
      const result = await work(new Link(settings, session));
      isDone = true;
      return result;
    } finally {
      await release(isDone);
    }
  }

  ask<T>(request: (session: ServerSession) => Promise<T>): Promise<T> {
    return inTime(this.settings, () => request(this.session));
  }

  readonly run = (statement: Sql): Promise<Properties[]> => this.ask((session) => session.run(statement));

  async has(path: TablePath): Promise<boolean> {
    return (await this.run(this.dialect.findTable(path))).length > 0;
  }

  /** Those that are given an `exclusive` table take turns, in all processes. */
  async transact<T>(exclusive: TablePath | undefined, work: () => Promise<T>): Promise<T> {
    const { dialect } = this;
    const end = async (how: Sql) => {
      await this.run(how);
      if (exclusive && dialect.unlock) await this.run(dialect.unlock);
    };
    try {
      for (const step of dialect.begin(this.settings.timeout, exclusive?.at(-1)!.toLowerCase())) await this.run(step);
      const result = await work();
      await end(sql`commit`);
      return result;
    } catch (error) {
      if (!this.isOutage(error)) await end(sql`rollback`);
      throw error;
    }
  }

  faultOf(error: unknown): Error {
    return error instanceof SpaceUnitError ? error : this.dialect.sql.explain(error, true);
  }

  /** The session is of no use after it. */
  isOutage(error: unknown): boolean {
    return !this.dialect.isDeadlock(error) && this.faultOf(error) instanceof UnavailableError;
  }
}

function inTime<T>({ timeout, location }: LinkSettings, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  return withTimeout(timeout, work, () => {
    throw new UnavailableError(`${location} has not answered within ${timeout} ms`);
  });
}
