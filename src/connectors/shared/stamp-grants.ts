import { messageOf } from '../../common/errors.js';
import type { Logger } from '../../common/logger.js';

/** How long a denial is taken to hold, in milliseconds, so that a grant needs no restart. */
const RECHECK = 60_000;

/** A login that may not keep the record of the highest stamp still archives. It is told once what that costs. */
export class StampGrants {
  readonly #refusedAt = new Map<string, number>();

  constructor(
    private readonly logger: Logger,
    private readonly location: string,
    private readonly isUnauthorized: (error: unknown) => boolean,
  ) {}

  /** Resolves to undefined if the database does not allow it. */
  async attempt<T>(access: 'read' | 'write', work: () => Promise<T>): Promise<T | undefined> {
    if (performance.now() < (this.#refusedAt.get(access) ?? -Infinity) + RECHECK) return undefined;
    try {
      return await work();
    } catch (error) {
      if (!this.isUnauthorized(error)) throw error;
      if (this.#refusedAt.size === 0) {
        this.logger.warn(
          { archive: this.location },
          `This login cannot ${access} the highest stamp of ${this.location}, so the clock alone orders the versions ` +
            `of different runs. Grant it what the database asks for: ${messageOf(error)}`,
        );
      }
      this.#refusedAt.set(access, performance.now());
      return undefined;
    }
  }
}
