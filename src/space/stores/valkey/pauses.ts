import { randomUUID } from 'node:crypto';
import type { SpaceType } from '../../entries/types/space-type.js';
import { escaped } from './sort-key.js';

/** The types whose writers this process makes wait on one partition. Its heartbeat tells the other processes. */
export class Pauses {
  /** How the server tells this process's pauses from those of others. */
  readonly process = randomUUID();
  readonly #pauses = new Set<{ readonly type: SpaceType; readonly reason: string }>();

  /** Returns the way to resume. */
  add(type: SpaceType, reason: string): () => void {
    const pause = { type, reason };
    this.#pauses.add(pause);
    return () => void this.#pauses.delete(pause);
  }

  /** What `beat.lua` is told. */
  get reasons(): Record<string, string> | undefined {
    if (this.#pauses.size === 0) return undefined;
    return Object.fromEntries([...this.#pauses].map(({ type, reason }) => [escaped(type.name), reason.toWellFormed()]));
  }

  /** What `write.lua` is told of a run of entries that may have to wait. */
  termsFor({ lineage }: SpaceType): { lineage: string[]; paused: string | undefined } {
    const own = [...this.#pauses].find(({ type }) => lineage.includes(type.name));
    return { lineage: lineage.map(escaped), paused: own?.reason.toWellFormed() };
  }
}
