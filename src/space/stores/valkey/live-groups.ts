import type { Selection } from '../store.js';
import { type ReadContext, runRead, writeOrderProbe } from './scan.js';
import type { Table } from './table.js';

type Reply = [groups: string[], after: string, since: string, hasMore: number];

/**
 * The FIFO groups in which a selection may have a match, in the order of their turns. A group that was found empty, or
 * behind a parked entry, is left out until the server reports a change in it.
 */
export class LiveGroups {
  /** Each with the number of the update that last reported it. */
  readonly #groups = new Map<string, number>();
  #updates = 0;
  #cursor: { after: string; since: string } | undefined;

  /** Resolves to the number of the update, which a search that begins now has seen the changes of. */
  async update(context: ReadContext, table: Table, selection: Selection): Promise<number> {
    const start = writeOrderProbe(table, selection, []).ranges[0]![0].slice(1);
    for (;;) {
      const json = { schema: context.schema.revision, start, ...this.#cursor };
      const [groups, after, since, hasMore] = await runRead<Reply>(context, 'groups', table, json);
      this.#cursor = { after, since };
      this.#updates++;
      for (const group of groups) this.#groups.set(group, this.#updates);
      if (!hasMore) return this.#updates;
    }
  }

  /** The first `count` groups that a search has not met yet. */
  next(count: number, met: ReadonlySet<string>): string[] {
    const groups: string[] = [];
    for (const group of this.#groups.keys()) if (!met.has(group) && groups.push(group) === count) break;
    return groups;
  }

  /** Sends a group to the back, or leaves it out if it is not live and has not changed since `update`. */
  endTurn(group: string, isLive: boolean, update: number): void {
    const reported = this.#groups.get(group);
    if (this.#groups.delete(group) && (isLive || reported! > update)) this.#groups.set(group, reported!);
  }
}
