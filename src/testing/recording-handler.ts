import type { ArchiveContext, ArchiveOperationHandler } from '../archive/handler.js';
import { checkOptionNames } from '../common/options.js';
import type { SpaceDocument } from '../space/index.js';

export interface RecordingOptions<Entry> {
  /** With `false`, the handler asks for one entry at a time. */
  readonly batching?: boolean;
  /** Sees each batch first. It can wait, to be a slow archive, or throw, and the batch is then not recorded. */
  readonly onArchive?: (entries: readonly Entry[], context: ArchiveContext) => unknown;
}

/** An archive that keeps what it is given, for a test to look at. */
export class RecordingHandler<Entry extends object = SpaceDocument> implements ArchiveOperationHandler {
  /** The batches that it has accepted, in order. */
  readonly batches: Entry[][] = [];
  readonly #options: RecordingOptions<Entry>;

  constructor(options: RecordingOptions<Entry> = {}) {
    this.#options = checkOptionNames(options, ['batching', 'onArchive']);
  }

  /** The entries of all those batches. */
  get entries(): Entry[] {
    return this.batches.flat();
  }

  supportsBatchArchiving(): boolean {
    return this.#options.batching ?? true;
  }

  /** One that was given no type can stand in for any handler. */
  async archive(
    entries: readonly (SpaceDocument extends Entry ? object : Entry)[],
    context: ArchiveContext,
  ): Promise<void> {
    const batch = [...entries] as Entry[];
    await this.#options.onArchive?.(batch, context);
    this.batches.push(batch);
  }
}
