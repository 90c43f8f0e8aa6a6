import { messageOf } from '../../common/errors.js';
import type { ExpiringStore } from '../../connectors/archive.js';
import { DatabaseArchiveOperationHandler, type DatabaseHandlerOptions } from './database-handler.js';

/** In seconds. */
const LONGEST_PAUSE = 60;

/** A handler whose database removes nothing by itself. With a `ttl`, it deletes what has expired for as long as it lives. */
export abstract class ExpiringArchiveOperationHandler extends DatabaseArchiveOperationHandler {
  /** @internal In seconds. */
  protected readonly ttl: number | undefined;
  #timer: NodeJS.Timeout | undefined;
  #lastFailure: string | undefined;

  constructor(options: DatabaseHandlerOptions & { readonly ttl?: number | undefined }) {
    super(options);
    this.ttl = options.ttl;
    // The first pass is at once, as a short run may see no second.
    if (this.ttl !== undefined) this.#schedule(0);
  }

  override destroy(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return super.destroy();
  }

  /** @internal */
  protected abstract override open(): Promise<ExpiringStore>;

  #schedule(seconds: number): void {
    this.#timer = setTimeout(() => void this.#deleteExpired(), seconds * 1000).unref();
  }

  async #deleteExpired(): Promise<void> {
    const failure = await this.use((store) => (store as ExpiringStore).deleteExpired()).then(
      () => undefined,
      messageOf,
    );
    if (!this.#timer) return;
    if (failure !== undefined && failure !== this.#lastFailure) {
      this.logger.warn({ archive: this.location }, `Expired entries cannot be deleted for now: ${failure}`);
    }
    this.#lastFailure = failure;
    this.#schedule(Math.min(this.ttl!, LONGEST_PAUSE));
  }
}
