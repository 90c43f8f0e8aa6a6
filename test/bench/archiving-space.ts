import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  ArchivePollingContainer,
  EmbeddedSpaceConfigurer,
  GigaSpaceConfigurer,
  SpaceDocument,
  SQLQuery,
} from 'spaceunit';
import { NOW } from './tweets.js';

/** A container, not yet started, with the usual dynamic template. Every tweet of a load matches it. */
export function archiverOf(gigaSpace, archiveHandler, { batch, concurrency } = {}) {
  return new ArchivePollingContainer({
    gigaSpace,
    archiveHandler,
    batchSize: batch,
    concurrentConsumers: concurrency,
    dynamicTemplate: () => new SQLQuery('Tweet', 'Processed = ? AND Timestamp < ?', true, NOW),
  });
}

/** A data directory that ends with the process. */
export function newDataDir() {
  const dataDir = mkdtempSync(join(tmpdir(), 'spaceunit-bench-'));
  process.on('exit', () => rmSync(dataDir, { recursive: true }));
  return dataDir;
}

/** Such a container on a space in this process. */
export async function archivingSpace(archiveHandler, setting, dataDir) {
  const space = new EmbeddedSpaceConfigurer('bench');
  const gigaSpace = await new GigaSpaceConfigurer(dataDir ? space.dataDir(dataDir) : space).create();
  const write = (tweets) => gigaSpace.writeMultiple(tweets.map((tweet) => new SpaceDocument('Tweet', tweet)));
  return { container: archiverOf(gigaSpace, archiveHandler, setting), write };
}
