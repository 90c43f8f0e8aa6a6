import { idIn, textOfId, USUAL_IDS } from '../../../query/ids.js';
import type { Path, Properties } from '../../../query/syntax.js';
import { compareValues, keyOf } from '../../../query/values.js';
import { SHARED_RECORD } from '../../api/shared-record-type.js';
import { nextStamp } from '../../entries/stamp.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import type { TypeRegistry } from '../../entries/types/type-registry.js';
import type { Departure, DepartureLog, WatchedRange, Way } from '../departures.js';
import type { StoredEntry } from '../store.js';
import { Version } from '../version.js';
import type { State, Step } from './state.js';
import type { Writer } from './writer.js';

const WATCH = 'watch of ';
const PAGE_SIZE = 1000;

interface Watch {
  readonly typeName: string;
  readonly property: string;
  readonly ranges: readonly WatchedRange[];
}

const prefixOf = (typeName: string, way: Way): string => `${way} ${JSON.stringify(typeName)} `;

/** Keeps its ranges and its departures as shared records. */
export class MemoryDepartures implements DepartureLog {
  readonly #watches = new Map<string, Watch>();

  constructor(
    private readonly types: TypeRegistry,
    private readonly state: State,
    private readonly writer: Writer,
    /** Runs a change of the state, and waits for the disk. */
    private readonly change: (work: () => void) => Promise<void> | undefined,
  ) {
    state.observers.push((step) => {
      if (this.#watches.size === 0) return;
      for (const watch of this.#watches.values()) this.#note(watch, step);
    });
  }

  /** Called with each entry that comes off the disk. */
  restore({ type, id, properties }: StoredEntry): void {
    if (type.name !== SHARED_RECORD.typeName || !String(id).startsWith(WATCH)) return;
    this.#watches.set(properties.typeName as string, properties as unknown as Watch);
  }

  async watch(type: SpaceType, path: Path, ranges: readonly WatchedRange[], earlier: 'kept' | 'replaced') {
    if (earlier === 'kept' && this.#watches.has(type.name)) return;
    const watch = { typeName: type.name, property: path.steps[0] as string, ranges };
    this.types.declare(SHARED_RECORD);
    await this.change(() => {
      this.#put(WATCH + type.name, watch);
      this.#watches.set(type.name, watch);
    });
  }

  async *read(type: SpaceType, way: Way): AsyncGenerator<readonly Departure[], void> {
    if (!this.#watches.has(type.name)) return;
    // This ends the leases that are over.
    await this.change(() => {});
    const prefix = prefixOf(type.name, way);
    const page: Departure[] = [];
    for (const { id, stamp, properties: record } of this.#records.values()) {
      const key = id as string;
      if (!key.startsWith(prefix)) continue;
      const [own, properties] = [this.types.of(record.typeName as string), record.entry as Properties];
      page.push({ key, stamp, type: own, id: idIn(properties, own.declaredId), properties });
      if (page.length === PAGE_SIZE) yield page.splice(0);
    }
    if (page.length > 0) yield page;
  }

  async forget(_way: Way, departures: readonly Departure[]): Promise<void> {
    await this.change(() => {
      for (const { key, stamp } of departures) {
        const before = this.#records.get(keyOf(key));
        if (before?.stamp === stamp) this.state.commitAtOnce({ before, after: undefined });
      }
    });
  }

  get #records() {
    return this.state.tables.of(this.types.of(SHARED_RECORD.typeName)).committed;
  }

  #note({ typeName, property, ranges }: Watch, { before, after }: Step): void {
    if (!before?.type.lineage.includes(typeName)) return;
    const { type, id, properties } = before;
    const range = rangeOf(properties[property], ranges);
    if (!range || (after && rangeOf(after.properties[property], ranges) === range)) return;
    const keyFor = (way: Way) => prefixOf(typeName, way) + textOfId([type.name, range.low, textOfId(id)]);
    if (!after && !range.removals && !this.#records.get(keyOf(keyFor('replaced')))) return;
    const names = [property, ...USUAL_IDS, ...(type.declaredId ?? [])].filter((name) => name in properties);
    const entry = Object.fromEntries(names.map((name) => [name, properties[name]]));
    this.#put(keyFor(after ? 'replaced' : 'removed'), { typeName: type.name, entry });
  }

  #put(id: string, content: object): void {
    const type = this.types.of(SHARED_RECORD.typeName);
    const draft = { type, id, properties: { ...content, id }, isInstance: false, isFlat: false, bytes: 0 };
    const after = new Version(draft, 1, nextStamp(), ++this.writer.lastSequence, undefined);
    this.state.commitAtOnce({ before: this.#records.get(keyOf(id)), after });
  }
}

function rangeOf(value: unknown, ranges: readonly WatchedRange[]): WatchedRange | undefined {
  let [from, to] = [0, ranges.length];
  while (from < to) {
    const middle = (from + to) >> 1;
    if (compareValues(value, ranges[middle]!.low) < 0) to = middle;
    else if (compareValues(value, ranges[middle]!.high) >= 0) from = middle + 1;
    else return ranges[middle];
  }
  return undefined;
}
