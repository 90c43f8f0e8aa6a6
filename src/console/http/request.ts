import { isUtf8 } from 'node:buffer';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { messageOf } from '../../common/errors.js';
import { parseData } from '../../unit/feed/parse-data.js';
import { ApiError } from '../api-error.js';
import { inMiB, LIMITS } from '../limits.js';

export const JSON_TYPE = 'application/json';

/** What a route may know of a request. */
export class Request {
  constructor(
    private readonly incoming: IncomingMessage,
    private readonly response: ServerResponse,
    /** The part of the path that the route leaves open. */
    readonly name: string,
    private readonly search: URLSearchParams,
  ) {}

  get mediaType(): string {
    return (this.incoming.headers['content-type'] ?? '').split(';')[0]!.trim().toLowerCase();
  }

  /** A whole number from the query string. */
  number(name: string, usual: number, most: number): number {
    const text = this.search.get(name);
    if (text === null) return usual;
    if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
    throw new ApiError('bad-request', `"${name}" takes a whole number from 0 to ${most}.`);
  }

  /** The body, which is read only as fast as it is asked for. */
  chunks(): AsyncIterable<Buffer> {
    const { expect, 'content-encoding': encoding = 'identity' } = this.incoming.headers;
    if (encoding !== 'identity') throw new ApiError('unsupported-media-type', 'Send the body uncompressed.');
    if (expect !== undefined) this.response.writeContinue();
    // A refusal has still to reach the client.
    return this.incoming.iterator({ destroyOnReturn: false });
  }

  /** Undefined for an empty body. */
  async json(limit: number, advice = ''): Promise<unknown> {
    const { 'content-length': length = '0', 'transfer-encoding': transfer } = this.incoming.headers;
    if (length === '0' && transfer === undefined) return undefined;
    if (this.mediaType !== JSON_TYPE)
      throw new ApiError('unsupported-media-type', `Send "Content-Type: ${JSON_TYPE}".`);
    const tooLarge = new ApiError('too-large', `The body is larger than ${inMiB(limit)}.${advice}`);
    if (Number(length) > limit) throw tooLarge;
    const parts: Buffer[] = [];
    let size = 0;
    for await (const chunk of this.chunks()) {
      if ((size += chunk.length) > limit) throw tooLarge;
      parts.push(chunk);
    }
    const bytes = Buffer.concat(parts);
    if (!isUtf8(bytes)) throw new ApiError('bad-request', 'The body is not UTF-8 text.');
    const text = bytes.toString().trim();
    try {
      return text === '' ? undefined : parseData(text);
    } catch (error) {
      throw new ApiError('bad-request', `The body cannot be read: ${messageOf(error)}.${advice}`);
    }
  }

  /** A JSON object with no other members than these, so that a misspelt one is not passed over. */
  async members<Name extends string>(...names: Name[]): Promise<Partial<Record<Name, unknown>>> {
    const body = (await this.json(LIMITS.requestBytes)) ?? {};
    const known = names.map((name) => `"${name}"`).join(', ');
    if (typeof body !== 'object' || Array.isArray(body))
      throw new ApiError('bad-request', `The body is a JSON object, with ${known}.`);
    const stranger = Object.keys(body).find((key) => !names.includes(key as Name));
    if (stranger !== undefined)
      throw new ApiError('bad-request', `"${stranger}" is no member of this body. There are ${known}.`);
    return body;
  }
}
