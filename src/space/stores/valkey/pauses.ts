import { randomUUID } from 'node:crypto';
import type { SpaceType } from '../../entries/types/space-type.js';
import { Pauses } from '../pauses.js';
import { escaped } from './sort-key.js';

/** The pauses of this process on one partition. Its heartbeat tells the other processes. */
export class GridPauses extends Pauses {
  /** How the server tells this process's pauses from those of others. */
  readonly process = randomUUID();

  /** What `beat.lua` is told. */
  get reasons(): Record<string, string> | undefined {
    if (this.all.size === 0) return undefined;
    return Object.fromEntries([...this.all].map(({ type, reason }) => [escaped(type.name), reason.toWellFormed()]));
  }

  /** What `write.lua` is told of a run of entries that may have to wait. */
  termsFor(type: SpaceType): { lineage: string[]; paused: string | undefined } {
    return { lineage: type.matchedBy.map(escaped), paused: this.reasonFor(type)?.toWellFormed() };
  }
}
