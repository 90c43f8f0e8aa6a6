import {
  ArchivePollingContainerConfigurer,
  DistributedJiniTxManagerConfigurer,
  EmbeddedSpaceConfigurer,
  GigaSpaceConfigurer,
  SpaceDocument,
  SqliteArchiveOperationHandlerConfigurer,
  SQLQuery,
} from 'spaceunit';

const transactionManager = new DistributedJiniTxManagerConfigurer().transactionManager();
const space = new EmbeddedSpaceConfigurer('tweets');
const gigaSpace = await new GigaSpaceConfigurer(space).transactionManager(transactionManager).create();

const handler = await new SqliteArchiveOperationHandlerConfigurer().file(process.argv[2] ?? 'tweets.db').create();

const container = await new ArchivePollingContainerConfigurer(gigaSpace)
  .archiveHandler(handler)
  .transactionManager(transactionManager)
  .batchSize(100)
  .dynamicTemplate(() => new SQLQuery('Tweet', 'Processed = ? AND Timestamp < ?', true, Date.now() - 60_000))
  .create();

const anHourAgo = Date.now() - 3_600_000;
await gigaSpace.writeMultiple(
  ['1001', '1002', '1003'].map((Id) => new SpaceDocument('Tweet', { Id, Processed: true, Timestamp: anHourAgo })),
);
await container.idle();
console.log(`Archived ${container.stats().archived} tweets to ${handler.location}`);

await container.destroy();
await handler.destroy();
await space.destroy();
