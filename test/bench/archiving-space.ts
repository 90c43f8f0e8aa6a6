import {
  ArchivePollingContainer,
  EmbeddedSpaceConfigurer,
  GigaSpaceConfigurer,
  SpaceDocument,
  SQLQuery,
} from 'spaceunit';
import { NOW } from './tweets.js';

/** A space and a container, not yet started, with the usual dynamic template. Every tweet of a load matches it. */
export async function archivingSpace(archiveHandler, { batch, concurrency }, dataDir) {
  const space = new EmbeddedSpaceConfigurer('bench');
  const gigaSpace = await new GigaSpaceConfigurer(dataDir ? space.dataDir(dataDir) : space).create();
  const container = new ArchivePollingContainer({
    gigaSpace,
    archiveHandler,
    batchSize: batch,
    concurrentConsumers: concurrency,
    dynamicTemplate: () => new SQLQuery('Tweet', 'Processed = ? AND Timestamp < ?', true, NOW),
  });
  const write = (tweets) => gigaSpace.writeMultiple(tweets.map((tweet) => new SpaceDocument('Tweet', tweet)));
  return { container, write };
}
