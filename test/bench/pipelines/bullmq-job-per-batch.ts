// BullMQ at its fastest. A document in such a job cannot be read, updated, retried or set aside by itself.
import { workedQueue } from '../bullmq.js';
import { inserterFor } from '../databases/mongo.js';
import { inBatches } from '../load.js';

export const count = 100_000;

export function open({ mongo, valkey }, setting) {
  const insert = inserterFor(mongo);
  const { queue, complete } = workedQueue(valkey, setting.concurrency, async ({ data }) => {
    await insert(data);
  });
  const add = (tweets) => queue.add('tweets', tweets);
  return (tweets) => complete(Math.ceil(tweets.length / setting.batch), () => inBatches(tweets, setting, add));
}
