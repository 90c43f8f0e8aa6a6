import { setTimeout as sleep } from 'node:timers/promises';
import type { OnSlowJob, RunOptions } from '../executor.js';
import { type GridClient, newId } from './grid-client.js';
import { type NodeList, POLL_INTERVAL } from './node-list.js';
import type { BatchRequest, Messages, Reply } from './protocol.js';

/** How often requests that have not been answered are looked for on the server, in milliseconds. */
const LOSS_CHECK_INTERVAL = 1000;

interface Pending {
  resolve(outcome: Reply['answer']): void;
  reject(error: unknown): void;
  onSlowJob: OnSlowJob | undefined;
  /** How many checks it has been through, and in how many of the latest it was gone. */
  checks: number;
  absences: number;
}

/** One caller's requests that wait for a reply. Each takes the first that comes, so no result counts twice. */
export class PendingRequests {
  readonly #caller = newId();
  readonly #pending = new Map<string, Pending>();
  readonly #closed = new AbortController();
  #listening = false;
  #watching = false;

  constructor(
    private readonly grid: GridClient,
    private readonly nodes: NodeList,
  ) {}

  async send(
    contents: Omit<BatchRequest, 'id' | 'sentAt' | 'nodes' | 'caller'>,
    { signal, onSlowJob }: RunOptions,
  ): Promise<Reply['answer']> {
    signal.throwIfAborted();
    const id = `o${newId()}`;
    const request = { ...contents, id, sentAt: Date.now(), nodes: this.nodes.ids, caller: this.#caller };
    const { broker, signer, servers } = this.grid;
    let abort!: () => void;
    try {
      return await new Promise((resolve, reject) => {
        signal.addEventListener('abort', (abort = () => reject(signal.reason as Error)));
        this.#pending.set(id, { resolve, reject, onSlowJob, checks: 0, absences: 0 });
        broker.enqueue(id, signer.sign('order', request)).catch((error) => reject(servers.explain(error)));
        if (!this.#listening) void this.#listen();
        if (!this.#watching) void this.#watch();
      });
    } catch (error) {
      broker.dequeue(id).catch(() => {});
      throw error;
    } finally {
      this.#pending.delete(id);
      signal.removeEventListener('abort', abort);
    }
  }

  close(): void {
    this.#closed.abort();
  }

  get #isWaiting(): boolean {
    return this.#pending.size > 0 && !this.#closed.signal.aborted;
  }

  async #listen(): Promise<void> {
    for (this.#listening = true; this.#isWaiting;) {
      const replies = await this.grid.broker.receiveReplies(this.#caller).catch(() => this.#pause().then(() => []));
      for (const reply of replies) this.#receive(this.grid.signer.verify('reply', reply));
    }
    this.#listening = false;
  }

  #receive(reply: Messages['reply'] | undefined): void {
    const { servers, label } = this.grid;
    if (!reply) return servers.warnOnce(`Ignored a result on ${label} that is not signed with its secret`);
    const pending = this.#pending.get(reply.order);
    if ('sofar' in reply) return pending?.onSlowJob?.(reply.sofar);
    if (reply.answer.kind === 'unaddressed') this.nodes.add(reply.node);
    pending?.resolve(reply.answer);
  }

  /** Keeps any request from waiting for ever. */
  async #watch(): Promise<void> {
    let checkAt = performance.now() + LOSS_CHECK_INTERVAL;
    let isChecking = false;
    for (this.#watching = true; this.#isWaiting; await this.#pause()) {
      await this.nodes.ready().catch((error: unknown) => this.#pending.forEach((one) => one.reject(error)));
      if (isChecking || performance.now() < checkAt) continue;
      isChecking = true;
      void this.#findLost().then(() => ([isChecking, checkAt] = [false, performance.now() + LOSS_CHECK_INTERVAL]));
    }
    this.#watching = false;
  }

  /** A node replies before it removes a request, so one that stays gone and unanswered has been lost. */
  async #findLost(): Promise<void> {
    const overdue = [...this.#pending].filter(([, pending]) => pending.checks++ > 0);
    const checks = overdue.map(async ([id, pending]) => {
      pending.absences = (await this.grid.broker.isQueued(id)) ? 0 : pending.absences + 1;
      if (pending.absences < 3) return;
      pending.resolve({ kind: 'lost', reason: 'the server lost it or its result, or a node found it altered' });
    });
    await Promise.allSettled(checks);
  }

  #pause(): Promise<void> {
    return sleep(POLL_INTERVAL, undefined, { signal: this.#closed.signal }).catch(() => {});
  }
}
