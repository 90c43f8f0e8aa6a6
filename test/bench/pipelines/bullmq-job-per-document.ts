// What gives BullMQ retries and failures for each document, as a space has. Jobs are added with addBulk and removed on
// completion. The worker runs as many at once as all batches in flight hold, and gathers them into shared inserts.
import { workedQueue } from '../bullmq.js';
import { inserterFor } from '../databases/mongo.js';
import { inBatches } from '../load.js';

const LINGER = 5;

export const count = 20_000;

export function open({ mongo, valkey }, setting) {
  const insert = inserterFor(mongo);
  let gathering;

  function gather() {
    const batch = { tweets: [], timer: setTimeout(send, LINGER) };
    batch.stored = new Promise((resolve) => (batch.settle = resolve));
    return batch;
  }

  function send() {
    clearTimeout(gathering.timer);
    gathering.settle(insert(gathering.tweets));
    gathering = undefined;
  }

  const { queue, complete } = workedQueue(valkey, setting.batch * setting.concurrency, ({ data }) => {
    const { tweets, stored } = (gathering ??= gather());
    if (tweets.push(data) === setting.batch) send();
    return stored.then(() => undefined);
  });
  const add = (tweets) => queue.addBulk(tweets.map((data) => ({ name: 'tweet', data })));
  return (tweets) => complete(tweets.length, () => inBatches(tweets, setting, add));
}
