import { keyOfId } from '../../../query/ids.js';
import { changeBetween, isRecorded, type OutboxRule } from '../outbox.js';
import { nextStamp } from '../../entries/stamp.js';
import type { StoredEntry } from '../store.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import { shapeOf } from '../../entries/upgrades/shape.js';
import { Version } from '../version.js';
import type { Step } from './state.js';
import type { Table } from './table.js';

const BYTES_PER_CHANGE = 512;

/** Makes the entries that record changes. */
export class Outbox {
  constructor(
    private readonly rule: OutboxRule,
    private readonly table: Table,
  ) {}

  /** While changes wait to be stored, an update needs room as a new entry does, or they could pile up without end. */
  isBacklogged(type: SpaceType): boolean {
    return this.table.size > 0 && isRecorded(type, this.rule);
  }

  /** Neither the end of a lease nor parking is a take. */
  entryFor({ before, after, expired, parked }: Step, sequence: number): StoredEntry | undefined {
    const changed = after ?? before;
    if (!changed || expired || parked || !isRecorded(changed.type, this.rule)) return undefined;
    const stamp = nextStamp();
    const key = `${changed.type.name}:${String(keyOfId(changed.id))}`;
    const shape = shapeOf(changed);
    const properties = { stamp, key, change: changeBetween(before, after), ...(shape && { shape }) };
    const bytes = changed.bytes + BYTES_PER_CHANGE;
    const draft = { type: this.table.type, id: stamp, properties, isInstance: false, isFlat: false, bytes };
    return new Version(draft, 1, stamp, sequence, undefined);
  }
}
