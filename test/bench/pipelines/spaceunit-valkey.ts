// The same with the space on one Valkey, as one partition.
import { randomUUID } from 'node:crypto';
import { EmbeddedSpace, GigaSpace, SpaceDocument } from 'spaceunit';
import { archiverOf } from '../archiving-space.js';
import { handler } from '../databases/mongo.js';
import { inBatches } from '../load.js';

export const count = 100_000;

export const open = ({ mongo, valkey }, setting) => openOn(`valkey://${valkey.host}:${valkey.port}`, 1, mongo, setting);

/** This process serves every partition, and they share the consumers out. */
export async function openOn(grid, partitions, mongo, setting) {
  const [name, archiveHandler] = [randomUUID(), handler(mongo)];
  const share = { ...setting, concurrency: Math.ceil(setting.concurrency / partitions) };
  const containers = [];
  let gigaSpace;
  for (let instance = 1; instance <= partitions; instance++) {
    const space = new EmbeddedSpace({ name, grid, partitions, instance });
    await space.open();
    containers.push(archiverOf(new GigaSpace({ space }), archiveHandler, share));
    await containers.at(-1).start();
    gigaSpace ??= new GigaSpace({ space, clustered: true });
  }
  const write = (tweets) => gigaSpace.writeMultiple(tweets.map((tweet) => new SpaceDocument('Tweet', tweet)));
  return async (tweets) => {
    await inBatches(tweets, setting, write);
    await Promise.all(containers.map((container) => container.idle()));
  };
}
