import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../common/errors.js';
import { KeyedMutex } from '../../common/keyed-mutex.js';
import { settlesWithin, withTimeout } from '../../common/timeout.js';
import type { EmbeddedSpace } from '../../space/api/embedded-space.js';
import { GigaSpace } from '../../space/api/giga-space.js';
import { SpaceDocument } from '../../space/entries/space-document.js';
import { EntryNotInSpaceError } from '../../space/errors.js';
import { failureOf, LATEST_REPLY, type MirrorBatch, PRESENCE, REPLY, REQUEST, type Request } from './protocol.js';

/** In milliseconds. */
const PRESENCE_LEASE = 10_000;
const RENEWAL_INTERVAL = 2000;
const SHUTDOWN_TIMEOUT = 10_000;

/** Answers the batches that spaces send to a mirror on a grid, while this process is its primary. */
export class MirrorServer {
  readonly #gigaSpace: GigaSpace;
  readonly #stop = new AbortController();
  /** A space's new primary may send while the last batch of its predecessor is still being stored. */
  readonly #partitions = new KeyedMutex<string>();
  readonly #underWay = new Set<Promise<void>>();
  #term: string | undefined;
  #loop: Promise<void> | undefined;

  constructor(
    private readonly space: EmbeddedSpace,
    private readonly receive: (batch: MirrorBatch, signal: AbortSignal) => Promise<void>,
  ) {
    this.#gigaSpace = new GigaSpace({ space });
  }

  async start(): Promise<void> {
    await this.#announce();
    this.#loop = this.#serve();
  }

  async stop(): Promise<void> {
    this.#stop.abort();
    const leave = async (): Promise<void> => {
      await this.#loop;
      await Promise.all(this.#underWay);
      if (this.#term) await this.#gigaSpace.take(new SpaceDocument(PRESENCE, { id: 0, term: this.#term }));
    };
    await settlesWithin(SHUTDOWN_TIMEOUT, leave());
  }

  async #serve(): Promise<void> {
    const { signal } = this.#stop;
    let renewedAt = performance.now();
    while (!signal.aborted) {
      try {
        if (!this.#term || performance.now() - renewedAt >= RENEWAL_INTERVAL) {
          renewedAt = performance.now();
          await this.#announce();
        }
        if (this.#term) await this.#takeNext(this.#term);
        else await sleep(RENEWAL_INTERVAL / 10, undefined, { signal });
      } catch (error) {
        if (signal.aborted) return;
        // A request may have been taken and not received, and a new term has its sender repeat it.
        this.#term = undefined;
        this.#warn('cannot take changes, and will try again', error);
        await sleep(RENEWAL_INTERVAL, undefined, { signal }).catch(() => {});
      }
    }
  }

  async #announce(): Promise<void> {
    if (this.space.mode !== 'primary') return void (this.#term = undefined);
    const term = this.#term ?? randomUUID();
    const mode = this.#term ? 'update-only' : 'update-or-write';
    try {
      await this.#gigaSpace.write(new SpaceDocument(PRESENCE, { id: 0, term }), { lease: PRESENCE_LEASE, mode });
      this.#term = term;
    } catch (error) {
      if (!(error instanceof EntryNotInSpaceError)) throw error;
      this.#term = undefined;
    }
  }

  async #takeNext(term: string): Promise<void> {
    const wait = { timeout: RENEWAL_INTERVAL, signal: this.#stop.signal };
    const taken = await this.#gigaSpace.take(new SpaceDocument(REQUEST, { term }), wait);
    if (!taken) return;
    const request = taken.properties as unknown as Request;
    const { spaceName, partition, timeout } = request.batch;
    // Like a container, it goes on to the next batch when one has had its time.
    const work = this.#partitions.run(`${partition} ${spaceName}`, () =>
      withTimeout(timeout, (signal) => this.#answer(request, signal)),
    );
    this.#underWay.add(work);
    void work.finally(() => this.#underWay.delete(work));
  }

  async #answer({ id, batch }: Request, signal: AbortSignal): Promise<void> {
    const outcome = await this.receive(batch, signal).then(
      () => ({}),
      (error: unknown) => {
        this.#warn(`has failed to store a batch of "${batch.spaceName}", which that space keeps`, error);
        return { failure: failureOf(error, batch.changes) };
      },
    );
    try {
      await this.#gigaSpace.write(new SpaceDocument(REPLY, { id, ...outcome }), { lease: LATEST_REPLY });
    } catch (error) {
      this.#term = undefined;
      this.#warn(`cannot answer "${batch.spaceName}", which will send its batch again`, error);
    }
  }

  #warn(what: string, error: unknown): void {
    const { name, logger } = this.space;
    logger.warn({ space: name, err: error }, `The mirror "${name}" ${what}: ${messageOf(error)}`);
  }
}
