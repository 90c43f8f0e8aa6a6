import { setTimeout as sleep } from 'node:timers/promises';
import { getOrAdd } from '../../../../common/collections.js';
import { messageOf } from '../../../../common/errors.js';
import { withTimeout } from '../../../../common/timeout.js';
import type { SpaceType } from '../../../entries/types/space-type.js';
import type { Transaction } from '../../../transactions/transaction.js';
import { INCOMING, type PartitionForwarding } from '../../forwarding.js';
import type { Draft, EntryStore, TransactionParticipant, WriteCall } from '../../store.js';
import type { Catalog } from '../catalog.js';
import type { Grid } from '../grid.js';
import type { Partition } from '../partition.js';
import { Incoming } from './incoming.js';
import { OperationCodec } from './operations.js';

const PAGE = { max: 1000, maxBytes: 4 * 2 ** 20 };
/** How often a primary looks for what a failure or a dead process has left in the queues, in milliseconds. */
const SWEEP_INTERVAL = 1000;
/** How often a caller that waits for the queues looks at them, in milliseconds. */
const RECHECK = 20;
/** How long a commit outside a container waits for its forwarded writes to be applied, in milliseconds. */
const COMMIT_WAIT = 5000;

type Queues = [destinations: string[], arrived: number, waiting: number];

/** What a transaction has for other partitions: each one's number, and an item of its queue. */
export type Forwards = readonly (readonly [destination: number, item: string])[];

/**
 * Moves and applies the forwarded writes of one partition. Any process may do either at any time: the committer starts
 * the move, the primary applies what arrives, and the primary sweeps up after failures.
 */
export class Forwarder implements PartitionForwarding {
  activity = 0;

  readonly #codec: OperationCodec;
  readonly #incoming: Incoming;
  readonly #uncommitted = new WeakMap<Transaction, [number, string][]>();
  readonly #senders = new Map<number, () => Promise<void>>();
  readonly #apply = coalesced(async () => {
    while (!this.#isStopped && (await this.#incoming.applyBatch())) this.activity++;
  });
  #stopWatching = (): void => {};
  #isStopped = false;
  #lastWarning: string | undefined;

  constructor(
    private readonly grid: Grid,
    private readonly number: number,
    private readonly store: EntryStore & TransactionParticipant,
    private readonly partition: Partition,
    catalog: Catalog,
  ) {
    this.#codec = new OperationCodec(grid.types);
    this.#incoming = new Incoming(grid, store, partition, catalog, this.#codec);
  }

  /** For a process that serves the partition. */
  start(): void {
    if (this.grid.partitions === 1 || this.#isStopped) return;
    const asPrimary = (work: () => Promise<unknown>) => () => void (this.partition.token && this.#attempt(work));
    const sweep = asPrimary(coalesced(() => this.#sweep()));
    const timer = setInterval(sweep, SWEEP_INTERVAL).unref();
    const unlisten = this.grid.wakeups.listen(
      (topic) => topic === `:${INCOMING.typeName}`,
      asPrimary(async () => this.grid.types.find(INCOMING.typeName) && this.#apply()),
    );
    this.#stopWatching = () => (clearInterval(timer), unlisten());
  }

  stop(): void {
    this.#isStopped = true;
    this.#stopWatching();
  }

  concerns(transaction: Transaction | undefined): boolean {
    return transaction !== undefined && (this.#homeOf(transaction) ?? this.number) !== this.number;
  }

  /** Keeps a write, or else the call's change, with the transaction's own partition until the commit. */
  forward(type: SpaceType, draft: Draft | undefined, call: WriteCall): void {
    const transaction = call.transaction!;
    const item = this.#codec.encode(type, draft, call);
    this.#of(this.#homeOf(transaction)!).#keep(transaction, this.number, item);
  }

  forwardsOf(transaction: Transaction): Forwards {
    return this.#uncommitted.get(transaction) ?? [];
  }

  /** Never rejects: the writes are safe by now. A container goes on at once, and any other caller can read what it wrote. */
  async committed(transaction: Transaction): Promise<void> {
    const destinations = [...new Set(this.forwardsOf(transaction).map(([destination]) => destination))];
    if (transaction.terms.host) return destinations.forEach((to) => void this.#attempt(() => this.#send(to)));
    if (destinations.length === 0) return;
    const complete = (to: number, signal: AbortSignal) => this.#send(to).then(() => this.#of(to).#catchUp(signal));
    await withTimeout(COMMIT_WAIT, (signal) =>
      Promise.all(destinations.map((to) => this.#attempt(() => complete(to, signal)))),
    );
  }

  async idle(): Promise<void> {
    if (this.grid.partitions === 1) return;
    while (!this.#isStopped && !(await this.#attempt(() => this.#sweep()))) await sleep(RECHECK);
  }

  #homeOf(transaction: Transaction): number | undefined {
    const { home } = transaction.terms;
    return (
      this.grid.pins.get(transaction) ??
      (home instanceof Forwarder && home.grid === this.grid ? home.number : undefined)
    );
  }

  #keep(transaction: Transaction, destination: number, item: string): void {
    transaction.enlist(this.store, true);
    this.partition.sessionOf(transaction);
    this.grid.pins.set(transaction, this.number);
    getOrAdd(this.#uncommitted, transaction, () => []).push([destination, item]);
  }

  /** Starts work on whatever waits, so that a partition which is down holds up no other. True if nothing does. */
  async #sweep(): Promise<boolean> {
    const [destinations, , waiting] = await this.#queues();
    for (const to of destinations) void this.#attempt(() => this.#send(Number(to)));
    if (waiting > 0) void this.#attempt(this.#apply);
    return destinations.length === 0 && waiting === 0;
  }

  /** Resolves when what has arrived so far is applied or parked. */
  async #catchUp(signal: AbortSignal): Promise<void> {
    let [, arrived, waiting] = await this.#queues();
    for (
      const goal = arrived;
      arrived - waiting < goal && !signal.aborted;
      [, arrived, waiting] = await this.#queues()
    ) {
      const before = this.activity;
      await withTimeout(RECHECK, this.#apply());
      if (this.activity === before) await sleep(RECHECK);
    }
  }

  #send(to: number): Promise<void> {
    const send = async (): Promise<void> => {
      for (let delivered = 0; ; this.activity++) {
        const json = { to: String(to), delivered, ...PAGE };
        const [since, items] = await this.partition.run<[string, string[]]>('send', json, { durable: true });
        if (items.length === 0) return;
        delivered = await this.#of(to).#incoming.accept(`${this.number}:${since}`, items);
      }
    };
    return getOrAdd(this.#senders, to, () => coalesced(send))();
  }

  #queues(): Promise<Queues> {
    return this.partition.run<Queues>('forwards', {});
  }

  #of(number: number): Forwarder {
    return this.grid.stores[number]!.forwarding;
  }

  /** What fails stays in its queue for the next sweep. */
  async #attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      const { name, logger } = this.grid;
      const warning = `Forwarding in partition ${this.number + 1} of "${name}" has failed, and will be tried again: ${messageOf(error)}`;
      if (!this.#isStopped && warning !== this.#lastWarning) logger.warn({ space: name }, warning);
      this.#lastWarning = warning;
      return undefined;
    }
  }
}

/** Runs `work` once at a time. Calls that come during a run share the next. */
function coalesced<T>(work: () => Promise<T>): () => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  let next: Promise<T> | undefined;
  return () => {
    if (next) return next;
    const run = (next = last.then(() => ((next = undefined), work())));
    last = run.catch(() => {});
    return run;
  };
}
