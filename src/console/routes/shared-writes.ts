import { getOrAdd } from '../../common/collections.js';
import type { FileRecord } from '../../sources/formats/records.js';
import { outsideTransaction } from '../../space/transactions/transaction.js';
import type { BatchOutcome } from '../agent/agent.js';
import type { UnitController } from '../unit-controller.js';

type Failure = BatchOutcome['failures'][number];

interface Gathered {
  readonly records: FileRecord[];
  /** By the place of the record, from 1. */
  readonly failures: Promise<ReadonlyMap<number, Failure>>;
}

/** Writes the single documents that requests bring in one turn of the event loop together, with one sync. */
export class SharedWrites {
  static readonly #all = new WeakMap<UnitController, SharedWrites>();
  readonly #gathered = new Map<string, Gathered>();

  static of(controller: UnitController): SharedWrites {
    if (!this.#all.has(controller)) this.#all.set(controller, new SharedWrites(controller));
    return this.#all.get(controller)!;
  }

  private constructor(private readonly controller: UnitController) {}

  /** Resolves once the document is stored, or to the reason why it is not. */
  async write(typeName: string, data: Uint8Array, timeout: number): Promise<Failure | undefined> {
    const { records, failures } = getOrAdd(this.#gathered, typeName, () => this.#gather(typeName));
    const position = records.push({ position: records.length + 1, data });
    const failure = (await failures).get(position);
    // The shared write waits for no room and no lock, so that one document holds up no other.
    if (!failure?.isHeld || timeout === 0) return failure;
    return (await this.#send(typeName, [{ position, data }], timeout)).get(position);
  }

  #gather(typeName: string): Gathered {
    const records: FileRecord[] = [];
    const failures = new Promise<ReadonlyMap<number, Failure>>((resolve) =>
      setImmediate(() => {
        this.#gathered.delete(typeName);
        resolve(this.#send(typeName, records, 0));
      }),
    );
    return { records, failures };
  }

  async #send(typeName: string, records: FileRecord[], timeout: number): Promise<ReadonlyMap<number, Failure>> {
    const agent = await this.controller.agentForType(typeName);
    const { failures } = await outsideTransaction(() => agent.write(typeName, records, timeout));
    return new Map(failures.map((failure) => [failure.position, failure]));
  }
}
