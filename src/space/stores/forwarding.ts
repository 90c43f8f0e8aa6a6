import type { SpaceTypeOptions } from '../entries/types/type-options.js';
import type { Transaction } from '../transactions/transaction.js';

// What a transaction writes to, or changes in, another partition is forwarded. Its commit appends that to a queue in its
// own partition, from where it is moved to the other's incoming queue, and applied. The numbers are versions of the format.

/** The ledger's name for what a partition has committed for others. */
export const OUTGOING = 'spaceunit:outgoing:1';

/** A forwarded write that has arrived is an entry of this type until it is applied. */
export const INCOMING = {
  typeName: 'spaceunit:incoming:1',
  idProperty: 'id',
  persist: false,
} as const satisfies SpaceTypeOptions;

export function isForwardingQueue(typeName: string): boolean {
  return typeName === OUTGOING || typeName === INCOMING.typeName;
}

/** Takes the place of a container's name for the forwarded writes that are parked. */
export function parkingNameOf(spaceName: string): string {
  return `${spaceName}.forwarding`;
}

/** The forwarding of one partition. */
export interface PartitionForwarding {
  /** Rises whenever this process has moved or applied something. */
  readonly activity: number;
  /** Whether what the transaction writes here is forwarded, as it has another partition. */
  concerns(transaction: Transaction | undefined): boolean;
  /** Resolves when both queues are empty, or the space is stopped. It works on them itself, and outlasts an outage. */
  idle(): Promise<void>;
}
