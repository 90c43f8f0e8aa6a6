import type { SpaceType } from '../entries/types/space-type.js';

/** The types whose writers wait for a notify container of this process to catch up. */
export class Pauses {
  protected readonly all = new Set<{ readonly type: SpaceType; readonly reason: string }>();

  /** Returns the way to resume. */
  add(type: SpaceType, reason: string): () => void {
    const pause = { type, reason };
    this.all.add(pause);
    return () => void this.all.delete(pause);
  }

  reasonFor(written: SpaceType): string | undefined {
    return this.all.size === 0 ? undefined : [...this.all].find(({ type }) => written.isA(type))?.reason;
  }
}
