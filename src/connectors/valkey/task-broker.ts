import { Queue, Worker } from 'bullmq';
import type { Consumer, ConsumerOptions, TaskBroker } from '../task-broker.js';
import { type Client, followingClient, LONGEST_BLOCK, RETRY_DELAY } from './client.js';
import type { Servers } from './servers.js';

const QUEUE = 'jobs';

/**
 * A sorted set whose members expire by the server's clock. Drops those that have, adds ARGV[1] for ARGV[2]
 * milliseconds if it is given, and otherwise lists those that expire after ARGV[2], with their times.
 */
const EXPIRING_SET = `
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
if ARGV[1] == '' then return redis.call('ZRANGEBYSCORE', KEYS[1], '(' .. ARGV[2], '+inf', 'WITHSCORES') end
redis.call('ZADD', KEYS[1], now + ARGV[2] * 1000, ARGV[1])
if redis.call('PTTL', KEYS[1]) < tonumber(ARGV[2]) then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
return {}`;
const PUSH_AND_EXPIRE = "redis.call('RPUSH', KEYS[1], ARGV[1]) redis.call('PEXPIRE', KEYS[1], ARGV[2])";

/** Keeps requests in a BullMQ queue, and all else in keys that expire. */
export class ValkeyTaskBroker implements TaskBroker {
  readonly #connect: () => Client;
  readonly #client: Client;
  readonly #nodes: string;
  readonly #prefix: string;
  #blockingClient: Client | undefined;
  #openQueue: Queue<string> | undefined;

  /** All keys start with `base`, which holds a hash tag. All but the list of nodes go on with the secret's `fingerprint`. */
  constructor(servers: Servers, base: string, fingerprint: string) {
    this.#connect = () => followingClient(servers.address.login, () => servers.locate(base));
    this.#client = this.#connect();
    this.#nodes = `${base}:nodes`;
    this.#prefix = `${base}:${fingerprint}`;
  }

  async addNode(record: Buffer, ttl: number): Promise<void> {
    await this.#client.eval(EXPIRING_SET, 1, this.#nodes, record, ttl);
  }

  async removeNode(record: Buffer): Promise<void> {
    await this.#client.zrem(this.#nodes, record);
  }

  async nodes(): Promise<Buffer[]> {
    return (await this.#list(this.#nodes)).map(({ data }) => data);
  }

  async addNotice(notice: Buffer, ttl: number): Promise<void> {
    await this.#client.eval(EXPIRING_SET, 1, `${this.#prefix}:notices`, notice, ttl);
  }

  notices(after?: string): Promise<{ data: Buffer; position: string }[]> {
    return this.#list(`${this.#prefix}:notices`, after);
  }

  async putBundle(hash: string, contents: () => Buffer, ttl: number): Promise<void> {
    const key = `${this.#prefix}:bundle:${hash}`;
    if (!(await this.#client.pexpire(key, ttl))) await this.#client.set(key, contents(), 'PX', ttl);
  }

  async getBundle(hash: string): Promise<Buffer | undefined> {
    return (await this.#client.getBuffer(`${this.#prefix}:bundle:${hash}`)) ?? undefined;
  }

  async deleteBundle(hash: string): Promise<void> {
    await this.#client.del(`${this.#prefix}:bundle:${hash}`);
  }

  async enqueue(id: string, request: Buffer): Promise<void> {
    await this.#queue.add('order', request.toString('base64'), { jobId: id });
  }

  async dequeue(id: string): Promise<void> {
    await this.#queue.remove(id);
  }

  async isQueued(id: string): Promise<boolean> {
    return (await this.#client.exists(this.#queue.toKey(id))) > 0;
  }

  consume(options: ConsumerOptions): Consumer {
    return new Worker<unknown>(
      QUEUE,
      ({ data, stalledCounter }) =>
        options.handle(Buffer.from(typeof data === 'string' ? data : '', 'base64'), stalledCounter > 0),
      {
        // BullMQ removes a request through this connection, and so after any reply that `handle` has sent.
        connection: this.#client,
        prefix: this.#prefix,
        concurrency: options.concurrency,
        lockDuration: options.lease,
        stalledInterval: Math.ceil(options.lease / 3),
        // The caller counts the attempts.
        maxStalledCount: 1000,
        drainDelay: LONGEST_BLOCK,
        runRetryDelay: RETRY_DELAY,
        removeOnComplete: { count: 0 },
        removeOnFail: { count: 0 },
      },
    ).on('error', (error) => options.onError(error));
  }

  async sendReply(caller: string, reply: Buffer, ttl: number): Promise<void> {
    await this.#client.eval(PUSH_AND_EXPIRE, 1, `${this.#prefix}:replies:${caller}`, reply, ttl);
  }

  async receiveReplies(caller: string): Promise<Buffer[]> {
    this.#blockingClient ??= this.#connect();
    const request = [LONGEST_BLOCK, 1, `${this.#prefix}:replies:${caller}`, 'LEFT', 'COUNT', 1000];
    return ((await this.#blockingClient.callBuffer('BLMPOP', request)) as [Buffer, Buffer[]] | null)?.[1] ?? [];
  }

  async ping(): Promise<void> {
    await this.#client.ping();
  }

  close(): void {
    this.#client.disconnect();
    this.#blockingClient?.disconnect();
  }

  /** It holds nothing but the broker's own connection, and so needs no closing. */
  get #queue(): Queue<string> {
    return (this.#openQueue ??= new Queue<string>(QUEUE, {
      connection: this.#client,
      prefix: this.#prefix,
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
      streams: { events: { maxLen: 100 } },
    }).on('error', () => {}));
  }

  async #list(key: string, after = '0'): Promise<{ data: Buffer; position: string }[]> {
    const flat = (await this.#client.callBuffer('EVAL', EXPIRING_SET, 1, key, '', after)) as Buffer[];
    return flat.flatMap((data, at) => (at % 2 === 0 ? [{ data, position: String(flat[at + 1]) }] : []));
  }
}
