import { defaultLogger, type Logger } from '../../common/logger.js';
import type { ArchiveContext, ArchiveOperationHandler } from '../handler.js';

export interface DatabaseHandlerOptions {
  /** Names the id property of entries that reach the handler without a container. */
  gigaSpace?: object;
  logger?: Logger;
}

export abstract class DatabaseArchiveOperationHandler implements ArchiveOperationHandler {
  /** Where the entries go. It holds no password. */
  abstract readonly location: string;
  protected readonly logger: Logger;

  constructor(options: DatabaseHandlerOptions) {
    this.logger = options.logger ?? defaultLogger();
  }

  supportsBatchArchiving(): boolean {
    return true;
  }

  async archive(_entries: readonly object[], _context?: Partial<ArchiveContext>): Promise<void> {
    throw new Error(`Archiving to ${this.location} is not implemented yet`);
  }

  async destroy(): Promise<void> {}
}
