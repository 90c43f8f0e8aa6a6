import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../../common/errors.js';
import type { Logger } from '../../common/logger.js';
import { standingOf } from '../../space/stores/valkey/load-gate.js';
import type { Partition } from '../../space/stores/valkey/partition.js';

/**
 * A file with the stamp of the last change that was written behind. It exposes an older copy of a partition when no
 * process is left that knew a later one. Each history has its own file, so that one grid is never held against another's.
 */
export class StoredStamp {
  #hasWarned = false;

  constructor(
    /** The path of the file, less the history. */
    private readonly stem: string,
    private readonly partition: Partition,
    private readonly logger: Logger,
  ) {}

  /** Returns the stamp, or 0. If the partition has never had that change, it is declared to have lost data. */
  async check(): Promise<number> {
    const { link, history } = this.partition;
    const standing = await standingOf(link);
    const file = this.#file();
    const stamp = (existsSync(file) && Number(readFileSync(file, 'utf8'))) || 0;
    if (standing.lacks(stamp)) {
      history.distrust();
      await standingOf(link);
    }
    return stamp;
  }

  /** What saves a stamp of the present history. */
  saver(): (stamp: number) => void {
    const file = this.#file();
    return (stamp) => {
      try {
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(`${file}.new`, `${stamp}\n`);
        renameSync(`${file}.new`, file);
      } catch (error) {
        const risk = 'so an older backup of the grid would go unnoticed if it were put back while the unit is stopped';
        if (!this.#hasWarned)
          this.logger.warn({ file }, `Cannot note what is written behind, ${risk}: ${messageOf(error)}`);
        this.#hasWarned = true;
      }
    };
  }

  #file(): string {
    return `${this.stem}-${this.partition.history.id}.stored`;
  }
}
