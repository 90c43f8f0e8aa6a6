import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { library, type Step } from './library.js';
import type { Client } from '../../../connectors/valkey/client.js';
import { isTransient } from '../../../connectors/valkey/faults.js';
import { nameOf, type Servers } from '../../../connectors/valkey/servers.js';

/** How long one WAIT may block the connection, in milliseconds. */
const REPLICA_WAIT = 1000;
const LONGEST_PAUSE = 250;

export type Reply = [
  status: 'ok' | 'again' | 'stale' | 'deposed' | 'gone',
  size: number,
  holding: number,
  result: unknown,
];

export interface Request {
  readonly step: Step;
  readonly json: object;
  readonly records?: readonly string[] | undefined;
  /** It applies once however often it is sent, and counts only when a replica has it. */
  readonly durable: boolean;
}

interface Pending extends Request {
  readonly deadline: number;
  resolve(reply: Reply): void;
  reject(error: Error): void;
}

type Outcome = [error: Error | null, reply: unknown];

/** The server's memory is full. */
export class OutOfMemory extends Error {}

/**
 * Runs steps, in order, on whichever server owns a key. One pipeline is in flight while the next gathers, so calls share
 * a WAIT and no two WAITs overlap. A pipeline is sent again through fail-overs until it is confirmed or too late.
 */
export class Link {
  readonly #id = randomBytes(9).toString('base64url');
  #client: Client | undefined;
  #gathering: Pending[] = [];
  #inFlight: readonly Pending[] | undefined;
  #draining: Promise<void> | undefined;
  #pipelines = 0;
  #lastSent = 0;
  #hasReplica = false;
  #closed: Error | undefined;

  constructor(
    private readonly servers: Servers,
    private readonly key: string,
  ) {}

  /** The server in use, if there is one. */
  get server(): string | undefined {
    return this.#client && nameOf(this.#client);
  }

  send(request: Request): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (this.#closed) throw this.#closed;
      this.#gathering.push({ ...request, resolve, reject, deadline: performance.now() + this.servers.address.timeout });
      if (!this.#inFlight) this.#draining = this.#drain();
    });
  }

  async drained(): Promise<void> {
    await this.#draining;
  }

  close(reason: Error): void {
    this.#closed = reason;
    for (const pending of [...(this.#inFlight ?? []), ...this.#gathering.splice(0)]) pending.reject(reason);
    this.#hangUp();
  }

  async #drain(): Promise<void> {
    while (this.#gathering.length > 0) {
      const batch = (this.#inFlight = this.#gathering.splice(0));
      try {
        const outcomes = await this.#persist(batch, ++this.#pipelines);
        batch.forEach((pending, place) => {
          const [error, reply] = outcomes[place]!;
          if (!error) pending.resolve(reply as Reply);
          else pending.reject(error.message.startsWith('OOM') ? new OutOfMemory() : this.servers.explain(error));
        });
      } catch (error) {
        const late = this.#gathering.filter(({ deadline }) => deadline <= performance.now());
        this.#gathering = this.#gathering.slice(late.length);
        for (const pending of [...batch, ...late]) pending.reject(this.servers.explain(error));
      }
    }
    this.#inFlight = undefined;
  }

  async #persist(batch: readonly Pending[], pipeline: number): Promise<Outcome[]> {
    for (let pause = 5; ; pause = Math.min(LONGEST_PAUSE, 2 * pause)) {
      try {
        return await this.#attempt(batch, pipeline);
      } catch (error) {
        if (!(error instanceof Unreplicated)) this.#hangUp();
        if (this.#closed || !isTransient(error) || !this.servers.reached) throw error;
        await sleep(pause);
        if (this.#closed || performance.now() > batch[0]!.deadline) throw error;
      }
    }
  }

  async #attempt(batch: readonly Pending[], number: number): Promise<Outcome[]> {
    const client = (this.#client ??= await this.servers.connect(this.key));
    if (this.#closed) throw this.#closed;
    const { timeout, noReplica } = this.servers.address;
    const durable = batch.some((pending) => pending.durable);
    if (durable && noReplica === 'refuse' && !this.#hasReplica && !this.#noteReplicas(await client.role())) {
      throw new Unreplicated('the server has no replica, and no-replica is set to refuse');
    }
    const isRepeat = this.#lastSent === number;
    this.#lastSent = number;
    const pipeline = client.pipeline();
    batch.forEach(({ step, json, records = [], durable }, place) => {
      const receipt = durable ? `${this.#id} ${number} ${place} ${2 * timeout + 60_000}` : '';
      // A server that has filled up since the first sending would refuse to show the receipt of a write.
      const name = step === 'write' && isRepeat ? 'overdraw' : step;
      pipeline.call(
        'FCALL',
        [`${library().name}_${name}`, '1', this.key, receipt, JSON.stringify(json)].concat(records),
      );
    });
    const waits = this.#hasReplica;
    if (durable && waits) pipeline.wait(1, REPLICA_WAIT);
    else if (durable) pipeline.role();
    const outcomes = (await pipeline.exec())!;
    for (const [error] of outcomes) if (error && isTransient(error)) throw error;
    if (!durable) return outcomes;

    const [error, answer] = outcomes.at(-1)!;
    if (error) throw error;
    if (waits && answer !== 0) return outcomes;
    const hasReplica = this.#noteReplicas(waits ? await client.role() : answer);
    if (hasReplica && !waits) return this.#attempt(batch, number);
    if (hasReplica || noReplica === 'refuse') throw new Unreplicated('no replica has confirmed the write');
    return outcomes;
  }

  #noteReplicas(answer: unknown): boolean {
    const [role, , replicas] = answer as [string, number, unknown[]];
    if (role !== 'master') throw new Error('the server has become a replica');
    const { label, noReplica } = this.servers.address;
    if (this.#hasReplica && replicas.length === 0 && noReplica === 'continue') {
      this.servers.warn(
        `${this.key} at ${label} has no replica left. Until one is back, its writes are on one server only.`,
      );
    }
    return (this.#hasReplica = replicas.length > 0);
  }

  #hangUp(): void {
    this.#client?.disconnect();
    this.#client = undefined;
  }
}

class Unreplicated extends Error {}
