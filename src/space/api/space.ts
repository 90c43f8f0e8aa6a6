import { option, type SettingsOf } from '../../common/declaration.js';
import { messageOf, SpaceUnitError } from '../../common/errors.js';
import { defaultLogger, type Logger } from '../../common/logger.js';
import { SpaceType } from '../entries/types/space-type.js';
import type { SpaceTypeOptions } from '../entries/types/type-options.js';
import { isInternalType, TypeRegistry } from '../entries/types/type-registry.js';
import { isForwardingQueue } from '../stores/forwarding.js';
import { addLedgers, type LedgerLine } from '../stores/ledger.js';
import type { SpaceStore } from '../stores/store.js';
import { Forwarding } from './forwarding.js';
import { Upgrades } from './upgrades.js';

/** Of the processes that serve a partition on a grid, one is its primary. Any other space is always primary. */
export type SpaceMode = 'primary' | 'backup';

export const SPACE_OPTIONS = {
  /** The space's name. In XML it is the bean's id by default. */
  name: option.text().required(),
  /** The document types to declare. */
  types: option.list<SpaceTypeOptions>(),
  /** Refuses an update from a stale version, for every document type. */
  versioned: option.flag().default(false),
  logger: option.logger(),
};

/** An embedded space, or a proxy of one on a grid. A GigaSpace gives access to its entries. */
export abstract class Space {
  readonly name: string;
  /** The writes that transactions make in other partitions than their own. */
  readonly forwarding: Forwarding = new Forwarding(this);
  /** The stored entries that could not be upgraded after their class changed. */
  readonly upgrades: Upgrades = new Upgrades(this);
  /** @internal */
  readonly types: TypeRegistry;
  /** @internal */
  readonly logger: Logger;
  /** @internal Whether its entries outlive the process. */
  abstract readonly durable: boolean;
  /** @internal For a proxy of a space in this process, that space. */
  origin: Space = this;
  /** @internal Where its store outlives it: aborts when it is destroyed, which ends its calls. */
  closed?: AbortSignal;
  /** @internal Refuses an archive container, by throwing, before it takes anything. `archive` is its location, if known. */
  archiveGuard?: (
    container: string,
    type: SpaceType,
    archive: string | undefined,
    tableOf: (typeName: string) => string,
  ) => void;

  readonly #modeListeners = new Set<{ listener: (mode: SpaceMode) => void }>();
  #mode: SpaceMode;

  /** @internal */
  constructor(options: SettingsOf<typeof SPACE_OPTIONS>, mode: SpaceMode) {
    this.name = options.name;
    this.logger = options.logger ?? defaultLogger();
    this.types = new TypeRegistry(this.logger, options.versioned);
    for (const type of options.types ?? []) this.types.declare(type);
    this.#mode = mode;
  }

  /** How many entries it has, those that are parked or that a transaction has taken included. */
  abstract get size(): number;

  /** How many partitions the whole space has. On a grid, that is known once it is open. */
  abstract get partitions(): number;

  /** Java's form of `name`. */
  getName(): string {
    return this.name;
  }

  get mode(): SpaceMode {
    return this.#mode;
  }

  /** Calls `listener` whenever the mode changes. Returns the way to stop. */
  onModeChange(listener: (mode: SpaceMode) => void): () => void {
    const entry = { listener };
    this.#modeListeners.add(entry);
    return () => void this.#modeListeners.delete(entry);
  }

  /** Accounts for the entries of each type that was ever written. An embedded space answers for its own partition. */
  async ledger(): Promise<LedgerLine[]> {
    const lines = await this.storeFor(false).ledger();
    const isShown = (typeName: string) => !isInternalType(typeName) || isForwardingQueue(typeName);
    return addLedgers(lines.filter(({ typeName, written }) => written > 0 && isShown(typeName)));
  }

  abstract open(): Promise<void>;

  /** Ends waiting calls and rolls open transactions back. Entries on disk or on a grid stay. */
  abstract destroy(): Promise<void>;

  /** @internal */
  abstract storeFor(clustered: boolean): SpaceStore;

  /** @internal */
  protected notOpen(): Error {
    return new SpaceUnitError(`The space "${this.name}" is not open: await its open() first`);
  }

  /** @internal */
  protected become(mode: SpaceMode): void {
    this.#mode = mode;
    for (const { listener } of Array.from(this.#modeListeners)) {
      try {
        listener(mode);
      } catch (error) {
        this.logger.error({ space: this.name }, `A listener to the mode of "${this.name}" failed: ${messageOf(error)}`);
      }
    }
  }
}
