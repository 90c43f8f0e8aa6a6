import { option, type OptionsOf, pickOptions, readOptions, subset } from '../../common/declaration.js';
import { Directory, type Scope } from '../../common/directory.js';
import { SetupError } from '../../common/faults.js';
import { EMBEDDED_SPACE_OPTIONS, EmbeddedSpace } from '../../space/api/embedded-space.js';
import type { UnitClaim } from '../../space/stores/valkey/unit-identity.js';
import { deliver, checkEndpoint } from '../java/endpoint-methods.js';
import { type SpaceSynchronizationEndpoint, SYNC_ENDPOINT } from '../sync-endpoint.js';
import { addressOf, USUAL_MIRROR } from './address.js';
import { MirrorServer } from './mirror-server.js';
import { type MirrorBatch, PROTOCOL_TYPES } from './protocol.js';

export const MIRROR_OPTIONS = {
  /** The mirror's name. */
  name: option.text().default(USUAL_MIRROR),
  /** Is given the changes of the mirrored space. */
  syncEndpoint: SYNC_ENDPOINT.required(),
  /** The name of the space that it mirrors. Without one, it serves each space that names it. */
  sourceSpace: option.text(),
  ...subset(EMBEDDED_SPACE_OPTIONS, 'dataDir', 'grid', 'versioned', 'logger'),
};

export interface MirrorOptions extends OptionsOf<typeof MIRROR_OPTIONS> {
  /** @internal */
  readonly unit?: UnitClaim;
  /** @internal */
  readonly scope?: Scope;
}

/** The open mirrors of this process that are not on a grid, by address. */
export const localMirrors = new Directory<Mirror>('mirrors');

/**
 * Runs the endpoint of a mirrored space, from `open()` to `destroy()`. It is a space of one partition itself, which
 * holds no copy of the entries. On a grid, its primary does the work and further processes are its backups.
 */
export class Mirror extends EmbeddedSpace {
  /** @internal */
  override readonly isInternal = true;

  readonly #mirrorName: string;
  readonly #endpoint: SpaceSynchronizationEndpoint;
  readonly #scope: Scope | undefined;
  readonly #server: MirrorServer | undefined;
  readonly #leftOut = new Set<string>();
  #withdraw: (() => void) | undefined;
  #opening: Promise<void> | undefined;

  constructor(options: MirrorOptions) {
    const settings = readOptions(MIRROR_OPTIONS, options, ['unit', 'scope']);
    const onGrid = settings.grid !== undefined;
    const own = { name: addressOf(settings), partitions: 1, types: onGrid ? PROTOCOL_TYPES : [], unit: options.unit };
    super({ ...pickOptions(EMBEDDED_SPACE_OPTIONS, settings), ...own });
    this.#mirrorName = settings.name;
    this.#endpoint = settings.syncEndpoint;
    this.#scope = options.scope;
    if (onGrid) this.#server = new MirrorServer(this, (batch, signal) => this.receive(batch, signal));
    checkEndpoint(this.#endpoint, this.logger);
  }

  override open(): Promise<void> {
    return (this.#opening ??= this.#open());
  }

  override async destroy(): Promise<void> {
    await this.#opening?.catch(() => {});
    this.#withdraw?.();
    await this.#server?.stop();
    await super.destroy();
  }

  /** @internal */
  async receive(batch: MirrorBatch, signal: AbortSignal): Promise<void> {
    const { spaceName, mirrorName = this.#mirrorName } = batch;
    if (mirrorName !== this.#mirrorName) {
      throw new SetupError(
        `The space "${spaceName}" names the mirror "${mirrorName}" in cluster-config.mirror-service.url, ` +
          `but its mirror is "${this.#mirrorName}". Make the two agree.`,
      );
    }
    const isStored = ({ typeName }: { typeName: string }) => this.#endpoint.typeNames?.includes(typeName) ?? true;
    for (const type of batch.types) if (!isStored(type)) this.#leaveOut(type.typeName, batch);
    const [types, changes] = [batch.types.filter(isStored), batch.changes.filter(isStored)];
    if (changes.length > 0) await deliver(this.#endpoint, { ...batch, types, changes }, signal);
  }

  async #open(): Promise<void> {
    await super.open();
    if (this.#server) await this.#server.start();
    else this.#withdraw = localMirrors.publish(this.name, this, this.#scope);
  }

  #leaveOut(typeName: string, { spaceName, loadedTypes }: MirrorBatch): void {
    const problem = `The endpoint of the mirror "${this.#mirrorName}" does not store ${typeName}`;
    const remedy = 'Add a mapping for it, or make the type transient.';
    // The space would take the change for stored, and its next load would undo it.
    if (loadedTypes.includes(typeName)) throw new SetupError(`${problem}, which "${spaceName}" loads. ${remedy}`);
    if (!this.#leftOut.has(typeName)) this.logger.warn({ typeName }, `${problem}, and leaves it out. ${remedy}`);
    this.#leftOut.add(typeName);
  }
}
