import { groupBy } from '../../../common/collections.js';
import { SpaceUnitError } from '../../../common/errors.js';
import type { Path } from '../../../query/syntax.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import type { Departure, DepartureLog, WatchedRange, Way } from '../departures.js';
import type { Catalog } from './catalog.js';
import { pairsOf, type Partition } from './partition.js';
import { decodeRecord } from './record.js';
import { escaped, sortKeyOf } from './sort-key.js';

/** A server cannot read an entry, and goes by its key in the index of the property, as `3-departures.lua` says. */
export class GridDepartures implements DepartureLog {
  constructor(
    private readonly partition: Partition,
    private readonly catalog: Catalog,
  ) {}

  watch(type: SpaceType, path: Path, ranges: readonly WatchedRange[], earlier: 'kept' | 'replaced'): Promise<void> {
    const records = ranges.flatMap(({ low, high, removals }) => [
      `${sortKeyOf(low)}\x02${removals ? 2 : 1}`,
      `${sortKeyOf(high)}\x020`,
    ]);
    this.catalog.expect(type, [path]);
    return this.catalog.use(async (schema) => {
      for (const table of schema.familyOf(type)) {
        const index = table.indexOn([path])?.prefix;
        if (!index) throw new SpaceUnitError(`${table.type.name} needs an index on "${path.text}". Declare one.`);
        const json = { type: table.key, index, keeps: earlier === 'kept' };
        await this.partition.run('watch', json, { records, durable: true });
      }
    });
  }

  async *read(root: SpaceType, way: Way): AsyncGenerator<readonly Departure[], void> {
    for (const { key: name, type } of await this.catalog.use((schema) => schema.familyOf(root))) {
      let cursor = '0';
      do {
        const [next, pairs] = await this.partition.run<[string, string[]]>('walk', { part: way, type: name, cursor });
        cursor = next;
        if (pairs.length > 0) yield pairsOf(pairs).map(([key, record]) => ({ ...decodeRecord(record, type), key }));
      } while (cursor !== '0');
    }
  }

  async forget(way: Way, departures: readonly Departure[]): Promise<void> {
    for (const [type, some] of groupBy(departures, (departure) => departure.type)) {
      const records = some.flatMap(({ key, stamp }) => [key, String(stamp)]);
      await this.partition.run('forget', { way, type: escaped(type.name) }, { records, durable: true });
    }
  }
}
