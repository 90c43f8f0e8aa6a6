import type { Logger } from '../../common/logger.js';

/** A container's options, checked and with their defaults filled in. Times are in milliseconds. */
export interface LoopSettings {
  readonly name: string;
  readonly logger: Logger;
  readonly batchSize: number;
  readonly grouped: boolean;
  readonly concurrentConsumers: number;
  readonly maxConcurrentConsumers: number;
  readonly lingerTime: number;
  readonly receiveTimeout: number;
  readonly recoveryInterval: number;
  readonly maxAttempts: number;
  /** False when a user's exception handler has the last word. */
  readonly parks: boolean;
  readonly shutdownTimeout: number;
  /** What its work has handled counts as archived, rather than as taken. */
  readonly archives?: boolean;
  /** The work never calls the space, so it needs no ambient transaction, which slows every promise in the process. */
  readonly detached?: boolean;
}
