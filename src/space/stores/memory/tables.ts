import { sum } from '../../../common/collections.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import type { TypeRegistry } from '../../entries/types/type-registry.js';
import type { Leases } from './leases.js';
import { Table } from './table.js';

/** A table for each type of a registry. */
export class Tables {
  readonly #tables = new Map<SpaceType, Table>();
  readonly #families = new Map<SpaceType, readonly Table[]>();
  #revision = -1;

  constructor(
    private readonly types: TypeRegistry,
    private readonly leases: Leases,
  ) {}

  all(): Iterable<Table> {
    return this.#tables.values();
  }

  /** How many committed entries are in memory. */
  get inMemory(): number {
    return sum([...this.all()], ({ committed }) => committed.size);
  }

  of(type: SpaceType): Table {
    let table = this.#tables.get(type);
    if (!table) this.#tables.set(type, (table = new Table(type, this.leases)));
    return table;
  }

  /** The tables of a type and of its subtypes. */
  familyOf(type: SpaceType): readonly Table[] {
    let family = this.#families.get(type);
    if (!family) {
      const members = [...this.types.all()].filter((member) => member.isA(type));
      this.#families.set(type, (family = members.map((member) => this.of(member))));
    }
    return family;
  }

  /** Follows the registry. Returns whether it had changed. */
  catchUp(): boolean {
    if (this.#revision === this.types.revision) return false;
    this.#families.clear();
    for (const type of this.types.all()) if (type.indexes.length > 0) this.of(type).applyDeclarations();
    this.#revision = this.types.revision;
    return true;
  }
}
