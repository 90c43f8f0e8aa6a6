import { setTimeout as sleep } from 'node:timers/promises';
import type { Scope } from '../../common/directory.js';
import { SetupError } from '../../common/faults.js';
import type { EmbeddedSpace } from '../../space/api/embedded-space.js';
import { batchOf } from '../change-batch.js';
import type { DataChange, SpaceSynchronizationEndpoint, SynchronizationContext } from '../sync-endpoint.js';
import { addressesFor, USUAL_MIRROR } from './address.js';
import { MirrorClient, type Receiver } from './mirror-client.js';
import { localMirrors } from './mirror.js';

/** In milliseconds. */
const WATCH_INTERVAL = 250;

interface LinkSettings {
  readonly mirrorName: string | undefined;
  readonly grid: string | undefined;
  /** Where in this process to look for an address. */
  readonly scopeOf: ((address: string) => Scope | undefined) | undefined;
  /** The types that the space's data source is known to give. */
  readonly loadedTypes: () => readonly string[];
  /** In seconds. */
  readonly txTimeout: number;
}

/** The endpoint of a mirrored space. It hands each batch to the mirror, and returns when that has stored it. */
export class MirrorLink implements SpaceSynchronizationEndpoint {
  readonly location: string;
  readonly #addresses: readonly string[];
  readonly #clients: readonly MirrorClient[] | undefined;

  constructor(
    private readonly space: EmbeddedSpace,
    private readonly settings: LinkSettings,
  ) {
    const { mirrorName, grid } = settings;
    this.location = `the mirror of "${space.name}"`;
    this.#addresses = addressesFor(space.name, mirrorName);
    this.#clients = grid === undefined ? undefined : this.#addresses.map((one) => new MirrorClient(one, grid));
  }

  async synchronize(changes: readonly DataChange[], { signal }: SynchronizationContext): Promise<void> {
    const mirror = await this.#find();
    if (!mirror) throw new SetupError(this.#absence());
    const { mirrorName, loadedTypes, txTimeout } = this.settings;
    const terms = { mirrorName, loadedTypes: loadedTypes(), timeout: Math.ceil(txTimeout * 1000) };
    await mirror.receive({ ...batchOf(this.space, changes), ...terms }, signal);
  }

  async warnIfAbsent(): Promise<void> {
    if (!(await this.#find())) this.space.logger.warn({ space: this.space.name }, this.#absence());
  }

  /** Resolves once no mirror runs, or the signal has aborted. A grid that is out of reach says nothing about that. */
  async untilAbsent(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && (await this.#find().catch(() => true))) {
      await sleep(WATCH_INTERVAL, undefined, { signal }).catch(() => {});
    }
  }

  async close(): Promise<void> {
    await Promise.all((this.#clients ?? []).map((client) => client.close()));
  }

  async #find(): Promise<Receiver | undefined> {
    for (const [at, address] of this.#addresses.entries()) {
      const found = await (this.#clients
        ? this.#clients[at]!.find()
        : localMirrors.find(address, this.settings.scopeOf?.(address)));
      if (found) return found;
    }
    return undefined;
  }

  #absence(): string {
    const { name, durable } = this.space;
    const where = this.#clients ? 'on this grid' : 'with this one, as in "spaceunit run processor mirror"';
    return (
      `The space "${name}" is mirrored, and no mirror is running: its changes wait${durable ? '' : ', in memory only'}. ` +
      `Run a unit ${where}, whose os-core:mirror has the source-space "${name}", ` +
      `or has none and the url /./${this.settings.mirrorName ?? USUAL_MIRROR}.`
    );
  }
}
