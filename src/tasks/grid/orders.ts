import { setTimeout as sleep } from 'node:timers/promises';
import { Queue } from 'bullmq';
import type { OnHeldUp, Oversight } from '../executor.js';
import { type Board, newId, QUEUE } from './board.js';
import type { Messages, Order, Reply } from './protocol.js';
import { LOOK_INTERVAL, type Roster } from './roster.js';

/** How often orders that have not been answered are looked for on the server, in milliseconds. */
const AUDIT_INTERVAL = 1000;

interface Pending {
  resolve(answer: Reply['answer']): void;
  reject(error: unknown): void;
  onHeldUp: OnHeldUp | undefined;
  /** How many audits it has been through, and in how many of the latest it was gone. */
  audits: number;
  absences: number;
}

/** One caller's orders that wait for a reply. Each takes the first that comes, so no result counts twice. */
export class Orders {
  readonly #caller = newId();
  readonly #queue: Queue<string>;
  readonly #pending = new Map<string, Pending>();
  readonly #closed = new AbortController();
  #listening = false;
  #watching = false;

  constructor(
    private readonly board: Board,
    private readonly roster: Roster,
  ) {
    this.#queue = new Queue<string>(QUEUE, {
      connection: board.client,
      prefix: board.prefix,
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
      streams: { events: { maxLen: 100 } },
    }).on('error', () => {});
  }

  async place(
    contents: Omit<Order, 'id' | 'sentAt' | 'nodes' | 'caller'>,
    { signal, onHeldUp }: Oversight,
  ): Promise<Reply['answer']> {
    signal.throwIfAborted();
    const id = `o${newId()}`;
    const order = { ...contents, id, sentAt: Date.now(), nodes: this.roster.ids, caller: this.#caller };
    const data = this.board.seal.close('order', order).toString('base64');
    let abort!: () => void;
    try {
      return await new Promise((resolve, reject) => {
        signal.addEventListener('abort', (abort = () => reject(signal.reason as Error)));
        this.#pending.set(id, { resolve, reject, onHeldUp, audits: 0, absences: 0 });
        this.#queue.add('order', data, { jobId: id }).catch((error) => reject(this.board.servers.explain(error)));
        if (!this.#listening) void this.#listen();
        if (!this.#watching) void this.#watch();
      });
    } catch (error) {
      this.#queue.remove(id).catch(() => {});
      throw error;
    } finally {
      this.#pending.delete(id);
      signal.removeEventListener('abort', abort);
    }
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await this.#queue.close();
  }

  get #isWaiting(): boolean {
    return this.#pending.size > 0 && !this.#closed.signal.aborted;
  }

  async #listen(): Promise<void> {
    for (this.#listening = true; this.#isWaiting;) {
      const replies = await this.board.replies(this.#caller).catch(() => this.#pause().then(() => []));
      for (const reply of replies) this.#receive(reply);
    }
    this.#listening = false;
  }

  #receive(reply: Messages['reply'] | undefined): void {
    const { servers, label } = this.board;
    if (!reply) return servers.warnOnce(`Ignored a result on ${label} that is not signed with its secret`);
    const pending = this.#pending.get(reply.order);
    if ('sofar' in reply) return pending?.onHeldUp?.(reply.sofar);
    if (reply.answer.kind === 'unaddressed') this.roster.add(reply.node);
    pending?.resolve(reply.answer);
  }

  /** Keeps any order from waiting for ever. */
  async #watch(): Promise<void> {
    let auditAt = performance.now() + AUDIT_INTERVAL;
    let isAuditing = false;
    for (this.#watching = true; this.#isWaiting; await this.#pause()) {
      await this.roster.ready().catch((error: unknown) => this.#pending.forEach((one) => one.reject(error)));
      if (isAuditing || performance.now() < auditAt) continue;
      isAuditing = true;
      void this.#audit().then(() => ([isAuditing, auditAt] = [false, performance.now() + AUDIT_INTERVAL]));
    }
    this.#watching = false;
  }

  /** A node replies before it removes an order, so one that stays gone and unanswered has been lost. */
  async #audit(): Promise<void> {
    const overdue = [...this.#pending].filter(([, pending]) => pending.audits++ > 0);
    const looks = overdue.map(async ([id, pending]) => {
      pending.absences = (await this.board.client.exists(this.#queue.toKey(id))) ? 0 : pending.absences + 1;
      if (pending.absences < 3) return;
      pending.resolve({ kind: 'lost', reason: 'the server lost it or its result, or a node found it altered' });
    });
    await Promise.allSettled(looks);
  }

  #pause(): Promise<void> {
    return sleep(LOOK_INTERVAL, undefined, { signal: this.#closed.signal }).catch(() => {});
  }
}
