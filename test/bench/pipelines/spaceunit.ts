// writeMultiple into a space in memory, with an archive container at work on it.
import { archivingSpace } from '../archiving-space.js';
import { handler } from '../databases/mongo.js';
import { inBatches } from '../load.js';

export const count = 100_000;

export async function open({ mongo }, setting, dataDir) {
  const { container, write } = await archivingSpace(handler(mongo), setting, dataDir);
  await container.start();
  return async (tweets) => {
    await inBatches(tweets, setting, write);
    await container.idle();
  };
}
