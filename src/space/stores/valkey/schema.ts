import type { SpaceType } from '../../entries/types/space-type.js';
import { escaped } from './sort-key.js';
import type { Table } from './table.js';

/** One revision of a partition's types. */
export class Schema {
  constructor(
    readonly revision: string,
    readonly tables: ReadonlyMap<string, Table>,
  ) {}

  /** The part of the revision that no write changes. The rest counts the properties that entries are keyed by. */
  get declarations(): string {
    return this.revision.split('+')[0]!;
  }

  of(type: SpaceType): Table | undefined {
    return this.tables.get(escaped(type.name));
  }

  /** The tables of a type and of its subtypes. */
  familyOf(named: SpaceType): Table[] {
    return [...this.tables.values()].filter(({ type }) => type.isA(named));
  }
}
