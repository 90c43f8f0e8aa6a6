import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { BlockList, isIP } from 'node:net';
import { ApiError } from '../api-error.js';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** Every answer carries these. With no CORS header among them, no other site may read one. */
export const SAFETY_HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
  'cache-control': 'no-store',
} as const;

export function isLoopback(host: string): boolean {
  // The list takes microseconds to answer.
  if (host === '127.0.0.1' || host === '::1') return true;
  const family = isIP(host);
  return family === 0 ? host.toLowerCase() === 'localhost' : LOOPBACK.check(host, family === 6 ? 'ipv6' : 'ipv4');
}

/** An application's server may listen anywhere, so without a token each request has to come from this machine. */
export function checkLocal({ socket, headers }: IncomingMessage): void {
  const isRelayed = Object.keys(headers).some((name) => /^(x-forwarded-.*|x-real-ip|forwarded|via)$/.test(name));
  if (!isRelayed && isLoopback(socket.remoteAddress ?? '')) return;
  throw new ApiError(
    'forbidden',
    'A request from another machine, or through a proxy, needs SPACEUNIT_HTTP_TOKEN or the option http.token to be set.',
  );
}

/** The `Host` that was last found to be this machine. */
let localHost: string | undefined;

/** Refuses what another web site has made the operator's browser ask. */
export function checkSite({ headers, method }: IncomingMessage, path: string, hasToken: boolean): void {
  const host = headers.host?.toLowerCase() ?? '';
  // A site can point its own name at this machine, and is then of the same origin. It cannot know a token.
  if (!hasToken && host !== localHost) {
    if (!isLoopback(host.replace(/:\d+$/, '').replace(/^\[(.*)\]$/, '$1'))) {
      throw new ApiError(
        'forbidden',
        'Ask for localhost or 127.0.0.1. Any other host name needs SPACEUNIT_HTTP_TOKEN to be set.',
      );
    }
    localHost = host;
  }
  const { origin, 'sec-fetch-site': site = 'none', 'sec-fetch-dest': destination } = headers;
  const followsLink = method === 'GET' && path === '/' && destination === 'document';
  const isOwnOrigin = origin === undefined || origin === `http://${host}` || origin === `https://${host}`;
  if (isOwnOrigin && (site === 'none' || site === 'same-origin' || followsLink)) return;
  throw new ApiError('forbidden', 'Requests from other web sites are refused.');
}

export function checkToken({ headers }: IncomingMessage, token: string): void {
  const given = /^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1];
  // Digests are of one length, so the time taken says nothing of the token.
  if (given !== undefined && timingSafeEqual(digestOf(given), digestOf(token))) return;
  const advice = 'Send the value of SPACEUNIT_HTTP_TOKEN as "Authorization: Bearer …".';
  throw new ApiError('unauthorized', `${given === undefined ? 'A token is needed.' : 'The token is wrong.'} ${advice}`);
}

function digestOf(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
