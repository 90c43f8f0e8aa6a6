import type { Class } from '../../../common/decorators.js';
import { upgradeHooksOf } from '../../entries/types/decorators.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import type { TypeRegistry } from '../../entries/types/type-registry.js';
import {
  classOfType,
  declareIndexesForUpgrade,
  FIRST_SHAPE,
  learnShapes,
  setStoredShape,
  shapeOfClass,
  storedShapeOf,
} from '../../entries/upgrades/shape.js';
import {
  parkingFor,
  reportUnupgraded,
  upgraded,
  upgradeFaultOf,
  upgradeParkingName,
} from '../../entries/upgrades/upgrade.js';
import { UniqueConstraintError } from '../../errors.js';
import type { StoredEntry } from '../store.js';
import type { State } from './state.js';
import { replayOf } from './unpark.js';

/** Brings what came from disk up to date, as soon as the class of its type is known. No subscriber hears of that. */
export class Upgrader {
  constructor(
    private readonly spaceName: string,
    private readonly types: TypeRegistry,
    private readonly state: State,
  ) {}

  catchUp(): void {
    for (const type of this.types.all()) {
      const entryClass = classOfType(type);
      if (!entryClass || entryClass === type.history?.class) continue;
      this.#record(type, entryClass);
      if (type.history!.earlier.size > 0) this.state.unobserved(() => this.#upgradeAll(type));
    }
  }

  #record(type: SpaceType, entryClass: Class): void {
    const shape = shapeOfClass(entryClass);
    const known = type.shapesOnDisk ?? (upgradeHooksOf(entryClass).length > 0 ? [FIRST_SHAPE] : []);
    type.shapesOnDisk = known.includes(shape) ? known : [...known, shape];
    learnShapes(type, entryClass, shape, type.shapesOnDisk);
    declareIndexesForUpgrade(this.types, type);
    this.state.tables.of(type).applyDeclarations();
  }

  #upgradeAll(type: SpaceType): void {
    const { state } = this;
    const table = state.tables.of(type);
    const name = upgradeParkingName(this.spaceName);
    const parkingsOf = (containerName: string) =>
      [...state.parkings.ofContainer(containerName)].filter(({ entry }) => entry.type === type);

    for (const parking of [...state.parkings.countsByContainer().keys()].flatMap(parkingsOf)) {
      const entry = upgradedFromDisk(parking.entry);
      const error = parking.containerName === name ? upgradeFaultOf(entry.properties) : undefined;
      if (entry === parking.entry && !error) continue;
      const parked = { ...parking, entry, error: error ?? parking.error };
      state.restore({ before: undefined, after: undefined, unparked: parking, parked });
      if (!error) this.#rewrite(entry);
    }
    for (const before of Array.from(table.committed.values())) {
      const after = upgradedFromDisk(before);
      // It keeps its shape, so the next start upgrades it.
      if (table.lockOn(before)) continue;
      const error = upgradeFaultOf(after.properties) ?? (after === before ? undefined : this.#clashOf(after));
      if (error) state.commitAtOnce({ before, after: undefined, parked: parkingFor(this.spaceName, after, error) });
      else if (after !== before) state.restore({ before, after });
      if (after !== before) this.#rewrite(after);
    }
    for (const parking of parkingsOf(name)) {
      const step = replayOf(state, parking);
      if (step) state.commitAtOnce(step);
    }
    reportUnupgraded(type, parkingsOf(name));
  }

  #rewrite(marked: StoredEntry): void {
    this.state.events.steps.push({ before: undefined, after: undefined, marked });
  }

  #clashOf(entry: StoredEntry): Error | undefined {
    try {
      this.state.tables.of(entry.type).checkUnique(entry, undefined);
      return undefined;
    } catch (error) {
      if (error instanceof UniqueConstraintError) return error;
      throw error;
    }
  }
}

function upgradedFromDisk(entry: StoredEntry): StoredEntry {
  setStoredShape(entry.properties, storedShapeOf(entry.properties) ?? FIRST_SHAPE);
  // It stands for the same line on disk, until that is rewritten.
  return Object.assign(upgraded(entry), { position: entry.position, line: entry.line });
}
