import type { Class } from '../../common/decorators.js';
import { SpaceUnitError } from '../../common/errors.js';
import { typeNameOf } from '../entries/graph/classes.js';
import { descriptorOf, type SpaceTypeDescriptor } from '../entries/types/type-descriptor.js';
import type { SpaceTypeOptions } from '../entries/types/type-options.js';
import { learnTypes } from '../stores/store.js';
import type { GigaSpace } from './giga-space.js';

/** What `gigaSpace.getTypeManager()` gives. */
export class GigaSpaceTypeManager {
  readonly #gigaSpace: GigaSpace;

  /** @internal */
  constructor(gigaSpace: GigaSpace) {
    this.#gigaSpace = gigaSpace;
  }

  /** The same as `gigaSpace.registerType`. */
  registerTypeDescriptor(type: SpaceTypeOptions | Class): Promise<void> {
    return this.#gigaSpace.registerType(type);
  }

  /** Undefined for a type that was neither declared nor written. */
  async getTypeDescriptor(type: Class | string): Promise<SpaceTypeDescriptor | undefined> {
    const { store, space } = this.#gigaSpace;
    await learnTypes(store);
    const found = space.types.find(typeNameOf(type));
    // A query also makes a type known, and code asks this in order to register a type once.
    const exists =
      found?.isDeclared || (await store.ledger()).some((line) => line.typeName === found?.name && line.written > 0);
    return found && exists ? descriptorOf(found) : undefined;
  }

  unregisterTypeDescriptor(typeName: string): never {
    throw new SpaceUnitError(
      `A space keeps its types, so ${typeName} cannot be unregistered. clear() removes its entries.`,
    );
  }
}
