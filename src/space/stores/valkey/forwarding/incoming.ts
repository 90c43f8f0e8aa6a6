import { Transaction } from '../../../transactions/transaction.js';
import { DEFAULT_TRANSACTION_TIMEOUT } from '../../../transactions/transaction-manager.js';
import { INCOMING, parkingNameOf } from '../../forwarding.js';
import type { EntryStore, TransactionParticipant } from '../../store.js';
import type { Catalog } from '../catalog.js';
import type { Grid } from '../grid.js';
import type { Partition } from '../partition.js';
import { decodeRecord } from '../record.js';
import { applyAll, Blocked } from './apply.js';
import { type Operation, type OperationCodec, operationIn } from './operations.js';

const BATCH_SIZE = 1000;
/** How long a batch waits for a lock, in milliseconds. It holds locks of its own, which others may be waiting for. */
const LOCK_WAIT = 2000;

const TERMS = { timeout: DEFAULT_TRANSACTION_TIMEOUT, setting: 'forwarding', manager: undefined };

/** The forwarded writes that have reached a partition. One transaction removes a batch and applies it, so that is once. */
export class Incoming {
  #max = BATCH_SIZE;

  constructor(
    private readonly grid: Grid,
    private readonly store: EntryStore & TransactionParticipant,
    private readonly partition: Partition,
    private readonly catalog: Catalog,
    private readonly codec: OperationCodec,
  ) {}

  /** Resolves to the stamp up to which the sender's items are here. */
  async accept(from: string, records: readonly string[]): Promise<number> {
    this.catalog.introduce(this.codec.table.type);
    const stamp = await this.catalog.use(({ declarations }) =>
      this.partition.run<string>('deliver', { declarations, from }, { records, durable: true }),
    );
    return Number(stamp);
  }

  /** False if there is nothing that it may apply now. */
  async applyBatch(): Promise<boolean> {
    // Like a container's, these writes never wait for room: they have theirs in the queue.
    const transaction = new Transaction({ ...TERMS, host: this });
    const { store } = this;
    const { types, name } = this.grid;
    const max = this.#max;
    let operations: Operation[] = [];
    try {
      operations = await this.#claim(transaction, max);
      if (operations.length === 0) return false;
      const refused = await applyAll(operations, { store, types, transaction, timeout: LOCK_WAIT });
      const parking = { containerName: parkingNameOf(name), attempts: 1, parkedAt: new Date() };
      const park = [...refused].map(([{ stored }, error]) => ({ ...parking, entry: stored, error }));
      await transaction.settle({ concerns: () => true, park });
      // By degrees, or each lock in the way would cost a whole batch that is rolled back.
      this.#max = Math.min(BATCH_SIZE, 4 * max);
      this.#report(refused);
    } catch (error) {
      // What is ahead of the obstacle goes first, and then the one that has met it waits alone.
      this.#max = error instanceof Blocked ? Math.max(1, operations.indexOf(error.operation)) : 1;
      if (!(error instanceof Blocked) && !transaction.conflicted) throw error;
    } finally {
      await transaction.rollback();
    }
    return true;
  }

  async #claim(transaction: Transaction, max: number): Promise<Operation[]> {
    const { grid, codec } = this;
    transaction.enlist(this.store, true);
    const records = await this.catalog.use(({ declarations }) =>
      this.partition.run<string[]>('receive', { declarations, max, loads: grid.loads }, { transaction, durable: true }),
    );
    return records.map((record) => operationIn(decodeRecord(record, codec.table.type), grid.types));
  }

  #report(refused: ReadonlyMap<Operation, Error>): void {
    const { name, logger } = this.grid;
    for (const [{ stored, type, change }, { message }] of refused) {
      logger.error(
        { space: name, container: parkingNameOf(name), typeName: INCOMING.typeName, id: stored.id },
        `A forwarded ${change ? 'change' : 'write'} of ${type.name} could not be applied, and is parked under ` +
          `"${parkingNameOf(name)}": ${message}`,
      );
    }
  }
}
