import { randomUUID } from 'node:crypto';
import type { SpaceMode } from '../../api/space.js';
import { Link } from './link.js';
import { deposedError, pairsOf, type Partition } from './partition.js';
import type { GridPauses } from './pauses.js';
import type { Servers } from '../../../connectors/valkey/servers.js';

const BEATS_PER_LEASE = 6;
const LONGEST_INTERVAL = 500;

/** What a process that serves a partition, as its primary or as a backup, brings to it. */
export interface Service {
  readonly capacity: number | undefined;
  readonly capacityBytes: number | undefined;
  /** Whether this process will say itself when the partition is ready for clients. */
  readonly loads: boolean;
  onMode(mode: SpaceMode): void;
}

/** Keeps in touch with a partition: ends what is overdue there, renews this process's pauses, and seeks or renews the primary's lease. */
export class Heartbeat {
  /** A server has a connection apart for it, where no batch and no WAIT can hold a renewal up. */
  readonly #link: Link;
  /** Random, and new for each term, so that no fail-over of the grid can make an old one valid for somebody else. */
  #token = randomUUID();
  #timer: NodeJS.Timeout | undefined;
  #beating = false;
  #stopped = false;
  /** The pauses that the last beat carried, as JSON. */
  #sentPauses: string | undefined;
  #hasPaused = false;

  constructor(
    private readonly partition: Partition,
    private readonly servers: Servers,
    prefix: string,
    private readonly service: Service | undefined,
    private readonly pauses: GridPauses,
    private readonly afterBeat: (revision: string, server: string | undefined) => void,
  ) {
    this.#link = service ? new Link(servers, prefix, partition.history) : partition.link;
    if (service) partition.fenceOfBackup = 'backup';
    partition.onDeposed = (token) => token === partition.token && this.#stepDown();
  }

  async start(): Promise<void> {
    if (this.#stopped) return;
    const interval = Math.min(LONGEST_INTERVAL, this.servers.address.primaryLease / BEATS_PER_LEASE);
    this.#timer = setInterval(() => this.beatSoon(), interval).unref();
    return this.#beatAlone();
  }

  /** Calls report an outage. The lease needs no giving up during one, as the server checks the token. */
  beatSoon(): void {
    if (!this.#stopped && !this.#beating) this.#beatAlone().catch(() => {});
  }

  /** However often pauses come and go, one beat is under way, and the next carries how they stand by then. */
  sendPauses(): void {
    if (JSON.stringify(this.pauses.reasons) !== this.#sentPauses) this.beatSoon();
  }

  /** Hands the partition over, and lets writers go on. */
  async resign(): Promise<void> {
    this.#stopped = true;
    clearInterval(this.#timer);
    const json = { process: this.pauses.process, token: this.#token };
    if (this.service || this.#hasPaused) await this.#link.send({ step: 'resign', json, durable: false });
  }

  close(reason: Error): void {
    this.#link.close(reason);
  }

  #beatAlone(): Promise<void> {
    this.#beating = true;
    return this.#beat().finally(() => {
      this.#beating = false;
      this.sendPauses();
    });
  }

  async #beat(): Promise<void> {
    const { partition, service } = this;
    const { replies } = partition;
    const token = this.#token;
    const { process, reasons: pauses } = this.pauses;
    this.#sentPauses = JSON.stringify(pauses);
    this.#hasPaused ||= pauses !== undefined;
    const serving = service && {
      token,
      loads: service.loads,
      capacity: String(service.capacity ?? ''),
      capacityBytes: String(service.capacityBytes ?? ''),
    };
    const json = { process, lease: this.servers.address.primaryLease, pauses, ...serving };
    const sentAt = performance.now();
    const [status, size, , result] = await this.#link.send({ step: 'beat', json, durable: false });
    if (this.#stopped) return;
    if (status === 'again') return this.#beat();
    const [isPrimary, revision, counts] = result as [number, string, string[]];
    if (replies === partition.replies) [partition.size, partition.parkedCounts] = [size, new Map(pairsOf(counts))];
    if (isPrimary && token === this.#token) partition.leaseEndsAt = sentAt + json.lease;
    if (isPrimary && !partition.token && token === this.#token) {
      partition.token = token;
      service!.onMode('primary');
    } else if (!isPrimary && partition.token) {
      this.#stepDown();
    }
    this.afterBeat(revision, this.#link.server);
  }

  #stepDown(): void {
    this.partition.token = undefined;
    this.#token = randomUUID();
    for (const [transaction, { fence }] of this.partition.sessions) if (fence) transaction.abort(deposedError());
    this.service!.onMode('backup');
  }
}
