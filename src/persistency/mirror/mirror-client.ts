import { randomUUID } from 'node:crypto';
import { UnavailableError } from '../../common/faults.js';
import type { Logger } from '../../common/logger.js';
import { GigaSpace } from '../../space/api/giga-space.js';
import { SpaceProxy } from '../../space/api/space-proxy.js';
import { SpaceDocument } from '../../space/entries/space-document.js';
import { StorageError } from '../../space/errors.js';
import {
  errorOf,
  LATEST_REPLY,
  type MirrorBatch,
  PRESENCE,
  type Presence,
  PROTOCOL_TYPES,
  REPLY,
  type Reply,
  REQUEST,
} from './protocol.js';

/** How often a sender that waits looks whether the mirror is still there, in milliseconds. */
const WATCH_INTERVAL = 500;

/** The space's own connection reports all that there is to say about the grid. */
const SILENT: Logger = { debug() {}, info() {}, warn() {}, error() {} };

export interface Receiver {
  receive(batch: MirrorBatch, signal: AbortSignal): Promise<void>;
}

/** The mirror has gone with a batch in hand. If it was only held up, it may yet store that batch after later ones. */
export class MirrorLostError extends UnavailableError {
  constructor(
    address: string,
    /** Resolves to whether it has answered after all. */
    readonly answeredLate: Promise<boolean>,
  ) {
    super(`The mirror "${address}" has stopped answering`);
  }
}

/** Sends batches to the mirror that has one address on a grid. */
export class MirrorClient {
  #opening: Promise<GigaSpace | undefined> | undefined;
  #isClosed = false;

  constructor(
    private readonly address: string,
    private readonly grid: string,
  ) {}

  /** Undefined if no process runs the mirror. */
  async find(): Promise<Receiver | undefined> {
    const gigaSpace = this.#isClosed ? undefined : await (this.#opening ??= this.#open());
    const term = gigaSpace && (await termIn(gigaSpace));
    return term ? { receive: (batch) => this.#send(gigaSpace, term, batch) } : undefined;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await (await this.#opening?.catch(() => undefined))?.space.destroy();
  }

  async #open(): Promise<GigaSpace | undefined> {
    const { address: name, grid } = this;
    const space = new SpaceProxy({ name, grid, lookupTimeout: 0, types: PROTOCOL_TYPES, logger: SILENT });
    try {
      await space.open();
      return new GigaSpace({ space });
    } catch (error) {
      this.#opening = undefined;
      if (error instanceof StorageError) throw error;
      return undefined;
    }
  }

  /** It goes on waiting when the batch is given up, so that write-behind learns of one that is stored late. */
  async #send(gigaSpace: GigaSpace, term: string, batch: MirrorBatch): Promise<void> {
    const id = randomUUID();
    const deadline = performance.now() + batch.timeout + LATEST_REPLY;
    const takeReply = async (timeout: number) =>
      (await gigaSpace.takeById(REPLY, id, { timeout }))?.properties as Reply | undefined;
    await gigaSpace.write(new SpaceDocument(REQUEST, { id, term, batch }), { lease: batch.timeout });

    let reply = await takeReply(WATCH_INTERVAL);
    while (!reply && performance.now() < deadline && (await termIn(gigaSpace)) === term) {
      reply = await takeReply(WATCH_INTERVAL);
    }
    reply ??= await takeReply(0);
    if (reply?.failure) throw errorOf(reply.failure, batch.changes);
    if (reply) return;
    const wasTaken = !(await gigaSpace.takeById(REQUEST, id));
    const late = wasTaken ? takeReply(LATEST_REPLY).then(Boolean, () => false) : Promise.resolve(false);
    throw new MirrorLostError(this.address, late);
  }
}

async function termIn(gigaSpace: GigaSpace): Promise<string | undefined> {
  return ((await gigaSpace.readById(PRESENCE, 0))?.properties as Presence | undefined)?.term;
}
