import { readOptions } from '../../../common/declaration.js';
import type { Class } from '../../../common/decorators.js';
import { SpaceUnitError } from '../../../common/errors.js';
import type { Logger } from '../../../common/logger.js';
import { OptionError } from '../../../common/options.js';
import type { DeclaredId } from '../../../query/ids.js';
import { isMultiValued, parsePath, readerOf } from '../../../query/path.js';
import type { Path, Properties } from '../../../query/syntax.js';
import { type Key, keyOf } from '../../../query/values.js';
import type { GraphCopy } from '../graph/copy.js';
import { declaredIdOf } from '../identity.js';
import type { ShapeHistory } from '../upgrades/shape.js';
import { PropertyNames } from './property-names.js';
import {
  contradicts,
  type FifoSupport,
  INDEX_OPTIONS,
  type IndexOptions,
  type PropertyType,
  type SpaceTypeOptions,
  TYPE_OPTIONS,
} from './type-options.js';

const LARGE_COLLECTION = 10_000;

/** The type of a template that matches every entry. It has the name that GigaSpaces reserves, and no entries of its own. */
export const ROOT_TYPE = 'java.lang.Object';

/** Whether a type is one in which spaceunit keeps records of its own. */
export function isInternalType(name: string): boolean {
  return name.startsWith('spaceunit:');
}

interface IndexDeclaration {
  readonly paths: readonly Path[];
  readonly unique: boolean;
}

/** One type in one space. What is not declared yet may be declared later, but nothing is declared twice over. */
export class SpaceType {
  /** False for a type that has only been named or written. */
  isDeclared = false;
  declaredId: DeclaredId;
  /** Whether an entry without a value for its declared id gets one. Where no id is declared, it always does. */
  autoGenerateId = false;
  /** While no id is declared: the properties by which stored entries have been keyed. */
  readonly keyedBy = new Set<string>();
  routingProperty: string | undefined;
  /** Whether its space has several partitions. */
  isPartitioned = false;
  versionProperty: string | undefined;
  optimisticLock = false;
  persist = true;
  fifo: FifoSupport | undefined;
  groupPath: Path | undefined;
  class: Class | undefined;
  /** Set once a store that outlives the process has met the class. */
  history: ShapeHistory | undefined;
  /** In a data directory: the shapes that its class has had, the oldest first. */
  shapesOnDisk: readonly string[] | undefined;
  /** The names of its ancestors, the oldest first, and its own. */
  lineage: readonly string[];
  readonly indexes: IndexDeclaration[] = [];
  readonly names: PropertyNames;
  readonly propertyTypes = new Map<string, PropertyType>();

  #warnedOfCollection = false;
  readonly #mistyped = new Set<string>();
  #readGroup: ((properties: Properties) => unknown) | undefined;

  constructor(
    readonly name: string,
    readonly logger: Logger,
  ) {
    this.lineage = [name];
    this.names = new PropertyNames(name, logger);
  }

  declare(given: SpaceTypeOptions): void {
    const options = readOptions(TYPE_OPTIONS, given, ['propertyTypes', 'supertypes']);
    if (this.name === ROOT_TYPE) throw new OptionError('typeName', `cannot be ${ROOT_TYPE}, which means every type`);
    const indexes = (options.indexes ?? []).map(indexDeclarationOf);
    const groupPath = options.fifoGroupingProperty === undefined ? undefined : parsePath(options.fifoGroupingProperty);
    if (groupPath && isMultiValued(groupPath)) throw new OptionError('fifoGroupingProperty', 'cannot have [*]');
    this.#agreed('FIFO grouping property', this.groupPath?.text, groupPath?.text);
    const declaredId = this.#agreedId(declaredIdOf(options.idProperty));
    if ((options.autoGenerateId || this.autoGenerateId) && declaredId && declaredId.length > 1) {
      throw new OptionError('autoGenerateId', `cannot be combined with a compound id, which ${this.name} has`);
    }
    [this.routingProperty, this.versionProperty, this.fifo] = [
      this.#agreed('routing property', this.routingProperty, options.routingProperty),
      this.#agreed('version property', this.versionProperty, options.versionProperty),
      this.#agreed('FIFO setting', this.fifo, options.fifo),
    ];
    this.isDeclared = true;
    this.declaredId = declaredId;
    this.groupPath ??= groupPath;
    this.#readGroup = this.groupPath && readerOf(this.groupPath);
    if (options.autoGenerateId) this.autoGenerateId = true;
    if (options.optimisticLock || options.versionProperty !== undefined) this.optimisticLock = true;
    if (!options.persist) this.persist = false;
    if (given.supertypes?.length) this.lineage = [...given.supertypes, this.name];
    this.indexes.push(...indexes);
    for (const [name, type] of given.propertyTypes ?? []) this.propertyTypes.set(name, type);
  }

  /** The declared id property, unless the id is compound. */
  get idProperty(): string | undefined {
    return this.declaredId?.length === 1 ? this.declaredId[0] : undefined;
  }

  /** The names of the types whose queries match this one, the widest first. */
  get matchedBy(): readonly string[] {
    return isInternalType(this.name) || this.name === ROOT_TYPE ? this.lineage : [ROOT_TYPE, ...this.lineage];
  }

  /** Whether a query on `type` matches entries of this one. */
  isA({ name }: SpaceType): boolean {
    return name === ROOT_TYPE ? !isInternalType(this.name) : this.lineage.includes(name);
  }

  /** Warns of traps in an entry that is being written. */
  inspect(properties: Properties, copy: GraphCopy): void {
    this.names.noteStored(properties);
    if (this.propertyTypes.size > 0) this.#warnOfMistyped(properties);
    if (copy.largestCollection < LARGE_COLLECTION || this.#warnedOfCollection) return;
    this.#warnedOfCollection = true;
    this.logger.warn(
      { type: this.name },
      `"${copy.largestCollectionProperty}" of a ${this.name} holds ${copy.largestCollection} elements, which every ` +
        'read and write copies. Keep them as entries of their own, behind a ReferenceList.',
    );
  }

  /** The FIFO group of an entry, or undefined if the type has no groups. Entries without a value form one group. */
  groupOf(properties: Properties): Key | undefined {
    return this.#readGroup && keyOf(this.#readGroup(properties));
  }

  #warnOfMistyped(properties: Properties): void {
    for (const [name, type] of this.propertyTypes) {
      if (!contradicts(properties[name], type) || this.#mistyped.has(name)) continue;
      this.#mistyped.add(name);
      this.logger.warn(
        { type: this.name },
        `"${name}" of a ${this.name} is declared as ${type}, but a ${typeof properties[name]} was written. ` +
          'It is stored as it is, where GigaSpaces would refuse it.',
      );
    }
  }

  #agreedId(declared: DeclaredId): DeclaredId {
    if (!declared) return this.declaredId;
    const known = this.declaredId ? [this.declaredId.join(', ')] : this.keyedBy;
    for (const name of known) this.#agreed('id property', name, declared.join(', '));
    return declared;
  }

  #agreed<T extends string>(what: string, known: T | undefined, declared: T | undefined): T | undefined {
    if (known === undefined || declared === undefined || known === declared) return known ?? declared;
    throw new SpaceUnitError(
      `The ${what} of ${this.name} is "${known}" in this space, and cannot become "${declared}"`,
    );
  }
}

function indexDeclarationOf(options: IndexOptions): IndexDeclaration {
  const { paths: texts, unique } = readOptions(INDEX_OPTIONS, options);
  const paths = texts.map(parsePath);
  if (paths.length === 0) throw new OptionError('paths', 'must name at least one path');
  if (paths.some(isMultiValued) && (unique || paths.length > 1)) {
    throw new OptionError('paths', 'can have [*] only in an index that is neither compound nor unique');
  }
  return { paths, unique };
}
