import type { IncomingMessage } from 'node:http';
import type { Mount } from '../../unit/http.js';
import { ApiError, badRequest } from '../api-error.js';

/** What Express, and the frameworks that follow it, add to a request. */
interface Extended extends IncomingMessage {
  readonly originalUrl?: string;
  readonly body?: unknown;
  readonly rawBody?: unknown;
}

const ADVICE = "Mount the unit's request handler ahead of the application's body parser.";

/** What a request asks for, beneath the path that the handler is mounted under. */
export interface Target {
  readonly path: string;
  readonly query: string | undefined;
  /** Set if the mount's own path lacks its last slash, without which the page's relative links lead astray. */
  readonly redirect?: string;
}

export function targetOf({ url = '', originalUrl = url }: Extended, { prefix = '' }: Mount = {}): Target {
  const mark = url.indexOf('?');
  const whole = mark < 0 ? url : url.slice(0, mark);
  const query = mark < 0 ? undefined : url.slice(mark + 1);
  const base = prefix && prefix.replace(/^\/*/, '/').replace(/\/+$/, '');
  if (base && !`${whole}/`.startsWith(`${base}/`)) throw new ApiError('not-found', `The routes are under ${base}/.`);
  const path = whole.slice(base.length) || '/';
  if (path !== '/') return { path, query };
  const lastSegment = originalUrl.split('?')[0]!.split('/').at(-1);
  // Relative, so that it holds behind a proxy, and can name no other site.
  return { path, query, ...(lastSegment && { redirect: `./${lastSegment}/` }) };
}

/** The bytes of a body that the application has read already. It is refused if they may not be what was sent. */
export function bodyReadEarlier(incoming: Extended, mount: Mount, isJson: boolean): Buffer {
  const body = Buffer.isBuffer(incoming.rawBody) ? incoming.rawBody : (mount.body ?? incoming.body);
  if (Buffer.isBuffer(body)) return body;
  if (typeof body === 'string') {
    if (!body.includes('\uFFFD')) return Buffer.from(body);
    throw badRequest(`A body parser has read the body in an encoding that it may not have. ${ADVICE}`);
  }
  if (body !== undefined && isJson) return Buffer.from(JSON.stringify(body, exactOnly));
  throw new ApiError('failed', `The application has read the body already. ${ADVICE}`);
}

function exactOnly(name: string, value: unknown): unknown {
  if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  throw badRequest(`A body parser may have rounded the number in "${name}", which is beyond 2^53. ${ADVICE}`);
}
