import { randomUUID } from 'node:crypto';
import { Queue, Worker } from 'bullmq';

/** A queue with a worker, and a way to run a producer and wait until so many of its jobs have completed. */
export function workedQueue(connection, concurrency, processor) {
  const name = randomUUID();
  const queue = new Queue(name, { connection, defaultJobOptions: { removeOnComplete: true } });
  const worker = new Worker(name, processor, { connection, concurrency });

  async function complete(jobs, produce) {
    const completed = new Promise((resolve, reject) => {
      worker.on('completed', () => --jobs === 0 && resolve());
      worker.on('failed', (_, error) => reject(error));
    });
    await Promise.all([produce(), completed]);
    worker.removeAllListeners('completed');
  }
  return { queue, complete };
}
