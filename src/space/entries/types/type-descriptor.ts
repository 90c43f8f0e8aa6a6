// GigaSpaces' way to declare a document type. A descriptor is the options of `registerType`, with Java's getters.
import { SpaceUnitError } from '../../../common/errors.js';
import { defaultLogger } from '../../../common/logger.js';
import { flag, OptionError, text } from '../../../common/options.js';
import { pathOfProperty } from '../../../query/path.js';
import type { SpaceType } from './space-type.js';
import {
  type FifoSupport,
  INDEX_TYPE,
  propertyTypeNamed,
  type SpaceIndexType,
  type SpaceTypeOptions,
} from './type-options.js';

export interface SpaceTypeDescriptor extends Readonly<SpaceTypeOptions> {
  getTypeName(): string;
  getSuperTypeName(): string | undefined;
  getIdPropertyName(): string | undefined;
  isAutoGenerateId(): boolean;
  /** Without a routing property, that is the id. */
  getRoutingPropertyName(): string | undefined;
  getFifoSupport(): FifoSupport;
  getFifoGroupingPropertyPath(): string | undefined;
  supportsOptimisticLocking(): boolean;
}

function withGetters(options: SpaceTypeOptions): SpaceTypeDescriptor {
  const id = options.idProperty === undefined ? undefined : [options.idProperty].flat().join(', ');
  const getters: Omit<SpaceTypeDescriptor, keyof SpaceTypeOptions> = {
    getTypeName: () => options.typeName,
    getSuperTypeName: () => options.supertypes?.at(-1),
    getIdPropertyName: () => id,
    isAutoGenerateId: () => options.autoGenerateId ?? false,
    getRoutingPropertyName: () => options.routingProperty ?? id,
    getFifoSupport: () => options.fifo ?? 'off',
    getFifoGroupingPropertyPath: () => options.fifoGroupingProperty,
    supportsOptimisticLocking: () => options.optimisticLock ?? false,
  };
  // Not enumerable, or they would be taken for options.
  const hidden = Object.fromEntries(Object.entries(getters).map(([name, value]) => [name, { value }]));
  return Object.defineProperties({ ...options }, hidden) as SpaceTypeDescriptor;
}

export function descriptorOf(type: SpaceType): SpaceTypeDescriptor {
  const { name, declaredId, autoGenerateId, routingProperty, versionProperty, optimisticLock, persist, fifo } = type;
  return withGetters({
    typeName: name,
    supertypes: type.lineage.slice(0, -1),
    idProperty: declaredId,
    autoGenerateId,
    routingProperty,
    versionProperty,
    optimisticLock,
    persist,
    fifo,
    fifoGroupingProperty: type.groupPath?.text,
    indexes: type.indexes.map(({ paths, unique }) => ({ paths: paths.map((path) => path.text), unique })),
    propertyTypes: new Map(type.propertyTypes),
  });
}

export class SpaceTypeDescriptorBuilder {
  #options: SpaceTypeOptions;

  /** A type has the id, routing and indexes of its supertype, whose queries match it. */
  constructor(typeName: string, supertype?: SpaceTypeDescriptor | null) {
    const supertypes = supertype ? [...(supertype.supertypes ?? []), supertype.getTypeName()] : undefined;
    this.#options = {
      ...(supertype as SpaceTypeOptions | undefined),
      typeName: text('typeName', typeName),
      supertypes,
    };
  }

  /** An id needs no index, whatever its index type. */
  idProperty(name: string | readonly string[], autoGenerate = false, indexType?: SpaceIndexType): this {
    INDEX_TYPE.check('indexType', indexType);
    return this.#with({ idProperty: name, autoGenerateId: flag('autoGenerate', autoGenerate) });
  }

  routingProperty(name: string, indexType?: SpaceIndexType): this {
    this.#with({ routingProperty: name });
    return indexType === undefined ? this : this.addPropertyIndex(name, indexType);
  }

  addPropertyIndex(name: string, indexType?: SpaceIndexType, unique = false): this {
    return this.#index([pathOfProperty(name).text], indexType, unique);
  }

  addPathIndex(path: string, indexType?: SpaceIndexType, unique = false): this {
    return this.#index([path], indexType, unique);
  }

  addCompoundIndex(paths: readonly string[], unique?: boolean): this;
  addCompoundIndex(paths: readonly string[], indexType: SpaceIndexType | undefined, unique?: boolean): this;
  addCompoundIndex(paths: readonly string[], indexType?: SpaceIndexType | boolean, unique = false): this {
    return typeof indexType === 'boolean'
      ? this.#index(paths, undefined, indexType)
      : this.#index(paths, indexType, unique);
  }

  addFifoGroupingIndex(path: string): this {
    return this.addPathIndex(path);
  }

  /** `type` is a class such as `Number`, or the name of a Java one. It says how text from a file or XML is read. */
  addFixedProperty(name: string, type: string | { readonly name: string }): this {
    const found = propertyTypeNamed(text('type', typeof type === 'string' ? type : type?.name));
    return found ? this.#with({ propertyTypes: new Map(this.#options.propertyTypes).set(name, found) }) : this;
  }

  fifoSupport(fifo: FifoSupport): this {
    return this.#with({ fifo });
  }

  fifoGroupingProperty(path: string): this {
    return this.#with({ fifoGroupingProperty: path });
  }

  supportsOptimisticLocking(supports: boolean): this {
    return this.#with({ optimisticLock: supports });
  }

  supportsDynamicProperties(supports: boolean): this {
    return supports ? this : this.#ignored('supportsDynamicProperties(false)', 'a document may have any property');
  }

  replicable(replicable: boolean): this {
    return replicable ? this : this.#ignored('replicable(false)', 'a grid replicates every type');
  }

  broadcast(broadcast: boolean): this {
    if (broadcast) throw new OptionError('broadcast', 'is not supported. Read the type through a clustered GigaSpace.');
    return this;
  }

  documentWrapperClass(_wrapper: unknown): never {
    throw new SpaceUnitError(
      'documentWrapperClass is not supported: a document is read as a SpaceDocument. Use a class with @SpaceClass.',
    );
  }

  sequenceNumberProperty(_name: string): never {
    throw new SpaceUnitError(
      'sequenceNumberProperty is not supported: a space numbers no entries. FIFO gives their order.',
    );
  }

  create(): SpaceTypeDescriptor {
    return withGetters(this.#options);
  }

  #index(paths: readonly string[], indexType: SpaceIndexType | undefined, unique: boolean): this {
    INDEX_TYPE.check('indexType', indexType);
    return indexType === 'NONE' ? this : this.#with({ indexes: [...(this.#options.indexes ?? []), { paths, unique }] });
  }

  #with(options: Partial<SpaceTypeOptions>): this {
    this.#options = { ...this.#options, ...options };
    return this;
  }

  #ignored(call: string, reason: string): this {
    const { typeName } = this.#options;
    defaultLogger().warn({ type: typeName }, `${call} has no effect on ${typeName}: ${reason}`);
    return this;
  }
}
