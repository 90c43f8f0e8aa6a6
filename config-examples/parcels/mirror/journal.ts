import { appendFile } from 'node:fs/promises';
import { type OperationsBatchData, SpaceSynchronizationEndpoint } from 'spaceunit';

/** Appends each change to a file. A batch may come twice, so the last line of an id is the one that counts. */
export class Journal extends SpaceSynchronizationEndpoint {
  file = '';

  override async onOperationsBatchSynchronization(batch: OperationsBatchData): Promise<void> {
    const lines = batch.getBatchDataItems().map((item) => {
      const line = { operation: item.getDataSyncOperationType(), ...item.getDataAsDocument().properties };
      return `${JSON.stringify(line)}\n`;
    });
    // The space forgets the changes when this returns, so they have to be on the disk by then.
    await appendFile(this.file, lines.join(''), { flush: true });
  }
}
