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
import type { Parking, StoredEntry } from '../store.js';
import type { State } from './state.js';
import { replayOf } from './unpark.js';

/** Brings what came from disk up to date, as soon as the class of its type is known. No subscriber hears of that. */
export class Upgrader {
  /** The types that have entries of an earlier shape left on disk. */
  readonly #unfinished = new Set<SpaceType>();

  constructor(
    private readonly spaceName: string,
    private readonly types: TypeRegistry,
    private readonly state: State,
  ) {}

  get isUnfinished(): boolean {
    return this.#unfinished.size > 0;
  }

  catchUp(): void {
    for (const type of this.types.all()) {
      const entryClass = classOfType(type);
      if (!entryClass || entryClass === type.history?.class) continue;
      this.#record(type, entryClass);
      if (type.history!.earlier.size > 0) this.state.unobserved(() => this.#upgradeInMemory(type));
    }
    this.proceed();
  }

  /** Upgrades evicted entries, a block at a time, until memory is full of those that have yet to be stored. */
  proceed(): void {
    const { state } = this;
    state.unobserved(() => {
      for (const type of this.#unfinished) {
        const { evicted } = state.tables.of(type);
        for (const block of evicted?.blocks.values() ?? []) {
          if (block.present.size === 0 || ![...block.shapes].some((shape) => type.history!.earlier.has(shape)))
            continue;
          const entries = evicted!.read(block);
          for (const entry of entries) evicted!.recall(entry);
          for (const entry of entries) this.#upgrade(entry);
          if (state.capacity.excess > 0) return;
        }
        this.#finish(type);
      }
    });
  }

  #record(type: SpaceType, entryClass: Class): void {
    const shape = shapeOfClass(entryClass);
    const known = type.shapesOnDisk ?? (upgradeHooksOf(entryClass).length > 0 ? [FIRST_SHAPE] : []);
    type.shapesOnDisk = known.includes(shape) ? known : [...known, shape];
    learnShapes(type, entryClass, shape, type.shapesOnDisk);
    declareIndexesForUpgrade(this.types, type);
    this.state.tables.of(type).applyDeclarations();
  }

  #upgradeInMemory(type: SpaceType): void {
    const { state } = this;
    const name = upgradeParkingName(this.spaceName);
    for (const parking of [...state.parkings.countsByContainer().keys()].flatMap((one) => this.#parkings(type, one))) {
      const entry = upgradedFromDisk(parking.entry);
      const error = parking.containerName === name ? upgradeFaultOf(entry.properties) : undefined;
      if (entry === parking.entry && !error) continue;
      const parked = { ...parking, entry, error: error ?? parking.error };
      state.restore({ before: undefined, after: undefined, unparked: parking, parked });
      if (!error) this.#rewrite(entry);
    }
    for (const entry of Array.from(state.tables.of(type).committed.values())) this.#upgrade(entry);
    this.#unfinished.add(type);
  }

  #upgrade(before: StoredEntry): void {
    const { state } = this;
    const after = upgradedFromDisk(before);
    // It keeps its shape, so the next start upgrades it.
    if (state.tables.of(before.type).lockOn(before)) return;
    const error = upgradeFaultOf(after.properties) ?? (after === before ? undefined : this.#clashOf(after));
    if (error) state.commitAtOnce({ before, after: undefined, parked: parkingFor(this.spaceName, after, error) });
    else if (after !== before) state.restore({ before, after });
    if (after !== before) this.#rewrite(after);
  }

  #finish(type: SpaceType): void {
    const name = upgradeParkingName(this.spaceName);
    this.#unfinished.delete(type);
    for (const parking of this.#parkings(type, name)) {
      const step = replayOf(this.state, parking);
      if (step) this.state.commitAtOnce(step);
    }
    reportUnupgraded(type, this.#parkings(type, name));
  }

  #parkings(type: SpaceType, containerName: string): Parking[] {
    return [...this.state.parkings.ofContainer(containerName)].filter(({ entry }) => entry.type === type);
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
