import { randomBytes } from 'node:crypto';
import type { Redis } from 'ioredis';
import type { Logger } from '../../common/logger.js';
import type { GridAddress } from '../../space/valkey/address.js';
import { Servers } from '../../space/valkey/servers.js';
import type { Bundle } from '../executor.js';
import { clientFor, LONGEST_BLOCK, ownerOf } from './connection.js';
import { FORMAT, type Member, type Messages, VALIDITY } from './protocol.js';
import { Seal } from './seal.js';

export interface BoardOptions {
  readonly address: GridAddress;
  readonly name: string;
  readonly secret: string;
  readonly logger: Logger;
}

export const QUEUE = 'jobs';
/** A caller sends a bundle again if it is needed after this many milliseconds. */
const BUNDLE_LIFE = 24 * 3600_000;
const SHORTEST_GOOD_SECRET = 16;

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

export const newId = (): string => randomBytes(9).toString('base64url');

/** One task grid's keys on the server, beside BullMQ's queue: nodes, notices, bundles and replies. All of them expire. */
export class Board {
  readonly client: Redis;
  /** Where BullMQ keeps the queue. */
  readonly prefix: string;
  readonly label: string;

  readonly #nodes: string;
  #blocking: Redis | undefined;

  private constructor(
    readonly servers: Servers,
    readonly seal: Seal,
    name: string,
  ) {
    const base = baseOf(name);
    this.#nodes = `${base}:nodes`;
    this.prefix = `${base}:${seal.fingerprint}`;
    this.label = `the task grid "${name}" at ${servers.address.label}`;
    this.client = clientFor(base, servers);
  }

  static async open({ address, name, secret, logger }: BoardOptions): Promise<Board> {
    const servers = new Servers(address, logger);
    const reached = ownerOf(baseOf(name), servers).catch((error: unknown) => {
      throw servers.explain(error);
    });
    const [seal] = await Promise.all([Seal.of(secret, name), reached]);
    if (secret.length < SHORTEST_GOOD_SECRET) {
      servers.warn(
        `The secret of the task grid is easy to guess. Use ${SHORTEST_GOOD_SECRET} random characters or more.`,
      );
    }
    return new Board(servers, seal, name);
  }

  async announce(member: Buffer, lease: number): Promise<void> {
    await this.client.eval(EXPIRING_SET, 1, this.#nodes, member, lease);
  }

  async withdraw(member: Buffer): Promise<void> {
    await this.client.zrem(this.#nodes, member);
  }

  /** The running nodes, with `undefined` for each that has another secret. */
  async members(): Promise<(Member | undefined)[]> {
    return (await this.#list(this.#nodes, '0')).map(({ sealed }) => this.seal.open('member', sealed));
  }

  async post(notice: Messages['notice']): Promise<void> {
    await this.client.eval(EXPIRING_SET, 1, `${this.prefix}:notices`, this.seal.close('notice', notice), 2 * VALIDITY);
  }

  /** The notices after a position, and the position of each. */
  async notices(after: string): Promise<{ notice: Messages['notice'] | undefined; position: string }[]> {
    const listed = await this.#list(`${this.prefix}:notices`, after);
    return listed.map(({ sealed, position }) => ({ notice: this.seal.open('notice', sealed), position }));
  }

  async store({ hash, code }: Bundle): Promise<void> {
    if (await this.client.pexpire(this.#bundleKey(hash), BUNDLE_LIFE)) return;
    await this.client.set(this.#bundleKey(hash), this.seal.close('bundle', { hash, code }), 'PX', BUNDLE_LIFE);
  }

  /** A bundle that is not the one asked for is deleted, so that its caller can send it again. */
  async fetch(hash: string): Promise<{ code: string } | 'missing' | 'forged'> {
    const sealed = await this.client.getBuffer(this.#bundleKey(hash));
    if (!sealed) return 'missing';
    const bundle = this.seal.open('bundle', sealed);
    if (bundle?.hash === hash) return bundle;
    await this.client.del(this.#bundleKey(hash));
    return 'forged';
  }

  async reply(caller: string, reply: Messages['reply']): Promise<void> {
    const key = `${this.prefix}:replies:${caller}`;
    const script = "redis.call('RPUSH', KEYS[1], ARGV[1]) redis.call('PEXPIRE', KEYS[1], ARGV[2])";
    await this.client.eval(script, 1, key, this.seal.close('reply', reply), VALIDITY);
  }

  /** Waits a little for replies. Each that is not signed is `undefined`. */
  async replies(caller: string): Promise<(Messages['reply'] | undefined)[]> {
    this.#blocking ??= clientFor(this.prefix, this.servers);
    const request = [LONGEST_BLOCK, 1, `${this.prefix}:replies:${caller}`, 'LEFT', 'COUNT', 1000];
    const popped = (await this.#blocking.callBuffer('BLMPOP', request)) as [Buffer, Buffer[]] | null;
    return popped?.[1].map((sealed) => this.seal.open('reply', sealed)) ?? [];
  }

  close(): void {
    this.client.disconnect();
    this.#blocking?.disconnect();
  }

  async #list(key: string, after: string): Promise<{ sealed: Buffer; position: string }[]> {
    const flat = (await this.client.callBuffer('EVAL', EXPIRING_SET, 1, key, '', after)) as Buffer[];
    return flat.flatMap((sealed, at) => (at % 2 === 0 ? [{ sealed, position: String(flat[at + 1]) }] : []));
  }

  #bundleKey(hash: string): string {
    return `${this.prefix}:bundle:${hash}`;
  }
}

function baseOf(name: string): string {
  return `spaceunit:tasks:${FORMAT}:{${encodeURIComponent(name)}}`;
}
