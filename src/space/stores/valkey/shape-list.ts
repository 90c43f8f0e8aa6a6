import type { Class } from '../../../common/decorators.js';
import { upgradeHooksOf } from '../../entries/types/decorators.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import type { TypeRegistry } from '../../entries/types/type-registry.js';
import { classOfType, declareIndexesForUpgrade, learnShapes, shapeOfClass } from '../../entries/upgrades/shape.js';
import type { Partition } from './partition.js';
import { escaped } from './sort-key.js';

/** A partition's list of the shapes that each class has had. */
export class ShapeList {
  readonly #recorded = new Map<SpaceType, Class>();

  constructor(
    private readonly partition: Partition,
    private readonly types: TypeRegistry,
  ) {}

  /** Adds the shape of the type's class, and learns which came before it. A partition without the type may have lost it. */
  async record(type: SpaceType, partitionHasType: boolean): Promise<void> {
    const entryClass = classOfType(type);
    if (!entryClass) return;
    const isRecorded = this.#recorded.get(type) === entryClass;
    if (isRecorded && partitionHasType) return;
    const shape = shapeOfClass(entryClass);
    const json = { type: escaped(type.name), hooked: upgradeHooksOf(entryClass).length > 0 };
    // A look first, as a server that refuses writes still serves reads.
    let [shapes] = await this.partition.run<[string]>('shapes', json);
    if (!shapes.includes(shape))
      [shapes] = await this.partition.run<[string]>('shapes', { ...json, shape }, { durable: true });
    learnShapes(type, entryClass, shape, shapes.split(','));
    if (!isRecorded) declareIndexesForUpgrade(this.types, type);
    this.#recorded.set(type, entryClass);
  }
}
