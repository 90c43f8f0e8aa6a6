import { setTimeout as sleep } from 'node:timers/promises';
import type { GridAddress } from './address.js';
import type { Client } from './client.js';
import { evictionOf, type Info, readInfo } from './info.js';
import type { Servers } from './servers.js';

/** How long one confirmation may keep a connection busy, in milliseconds. */
export const CONFIRMATION_WAIT = 1000;
/** For how many milliseconds a server's settings are taken to be as they were. */
const FRESH = 1000;

/** A write cannot be acknowledged yet. */
export class Unconfirmed extends Error {}

/** What makes a server unfit for a space, and what to do about it. */
export function durabilityFault(info: Info, { isDurable }: GridAddress): string | undefined {
  if (!isDurable) return undefined;
  const waiver = 'or accept the loss with ?durability=none in the URL';
  const policy = evictionOf(info);
  if (policy) {
    return `has the maxmemory-policy ${policy}, which drops keys when memory is full. Set it to noeviction, ${waiver}`;
  }
  if (info.aof_enabled === '1' || Number(info.connected_slaves) > 0) return undefined;
  return (
    'has no replica and no append-only file, so its end would lose what it has acknowledged. ' +
    `Start it with --appendonly yes, give it a replica, ${waiver}`
  );
}

/** Decides when the writes of one connection would survive the end of its server's process. */
export class Durability {
  /** Then a `WAIT` has to follow the writes, even where there is a file: a fail-over promotes the replica. */
  hasReplica = false;
  #hasFile = false;
  #info: Info = {};
  #checkedAt = 0;
  #isWaiting = false;

  constructor(
    private readonly servers: Servers,
    private readonly key: string,
  ) {}

  connected(info: Info): void {
    [this.#hasFile, this.#checkedAt] = [false, performance.now()];
    this.#note(info);
  }

  /** Comes ahead of writes, so that none is made which could not be acknowledged. @throws Unconfirmed */
  async admit(client: Client): Promise<void> {
    if (this.#obstacle() || performance.now() - this.#checkedAt > FRESH) {
      await this.#look(client, 'memory');
      this.#checkedAt = performance.now();
    }
    this.#assertNoObstacle();
  }

  /** Comes after the replies to writes. `replicas` is the reply to their `WAIT`, if there was one. @throws Unconfirmed */
  async confirm(client: Client, replicas: number | undefined): Promise<void> {
    if (!this.#hasFile && replicas !== 0) return;
    await this.#look(client);
    if (this.hasReplica) replicas ??= await client.wait(1, CONFIRMATION_WAIT);
    if (this.hasReplica && !replicas) throw new Unconfirmed('no replica has confirmed the write');
    if (!replicas) this.#assertNoObstacle();
    if (this.#hasFile) await this.#untilInFile(client);
  }

  /**
   * A server writes to its file before it replies, except while a sync is under way. `WAITAOF` would wait for the next
   * sync too, which only the loss of the machine calls for, and Redis 7.0 does not have it.
   */
  async #untilInFile(client: Client): Promise<void> {
    const size = this.#info.aof_current_size;
    for (
      const deadline = performance.now() + CONFIRMATION_WAIT;
      performance.now() < deadline;
      await this.#look(client)
    ) {
      const info = this.#info;
      if (!this.#hasFile || info.aof_last_write_status !== 'ok') break;
      if (info.aof_buffer_length === '0' || info.aof_pending_bio_fsync === '0' || info.aof_current_size !== size)
        return;
      await sleep(1);
    }
    throw new Unconfirmed('the server has not written to its append-only file');
  }

  async #look(client: Client, ...more: string[]): Promise<void> {
    this.#note({ ...this.#info, ...(await readInfo(client, 'persistence', 'replication', ...more)) });
  }

  #note(info: Info): void {
    if (info.role !== 'master') throw new Error('the server has become a replica');
    const { label, isDurable } = this.servers.address;
    const hadReplica = this.hasReplica;
    // A file that has just been switched on counts from the end of its first rewrite.
    const isRewriting = info.aof_rewrite_in_progress === '1' || info.aof_rewrite_scheduled === '1';
    const isComplete = this.#hasFile || !isRewriting || Number(info.aof_base_size) > 0;
    this.#info = info;
    this.#hasFile = isDurable && info.aof_enabled === '1' && isComplete;
    this.hasReplica = Array.from({ length: Number(info.connected_slaves) }).some((_, number) =>
      info[`slave${number}`]?.includes('state=online'),
    );
    if (hadReplica && !this.hasReplica && !this.#obstacle()) {
      this.servers.warn(
        `${this.key} at ${label} has no replica left. Until one is back, its writes are on one server only.`,
      );
    }
  }

  #obstacle(): string | undefined {
    const { address } = this.servers;
    if (address.noReplica === 'refuse' && !this.hasReplica) {
      return 'the server has no replica, and no-replica is set to refuse';
    }
    const fault = durabilityFault(this.#info, address);
    if (fault) return `the server ${fault}`;
    if (this.hasReplica || this.#hasFile || !address.isDurable) return undefined;
    return 'the server is still making its first copy, for a replica or for its append-only file';
  }

  #assertNoObstacle(): void {
    const obstacle = this.#obstacle();
    if (obstacle && !this.#isWaiting) {
      this.servers.warn(`Writes to ${this.key} at ${this.servers.address.label} wait, as ${obstacle}.`);
    }
    this.#isWaiting = obstacle !== undefined;
    if (obstacle) throw new Unconfirmed(obstacle);
  }
}
