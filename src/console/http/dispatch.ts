import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Logger } from '../../common/logger.js';
import type { Mount } from '../../unit/http.js';
import { ApiError, notFound, problemOf, STATUS_OF, badRequest } from '../api-error.js';
import type { UnitController } from '../unit-controller.js';
import { checkLocal, checkSite, checkToken, SAFETY_HEADERS } from './guard.js';
import { targetOf } from './mounted.js';
import { Request, jsonReply, Reply, type Route } from './route.js';

/** How long a client that is refused may go on sending, in milliseconds. Closing at once could lose it the answer. */
const LINGER = 2000;

export interface Service {
  readonly routes: readonly Route[];
  readonly controller: UnitController;
  readonly token: string | undefined;
  readonly logger: Logger;
}

/** Answers one request. It never rejects. It has a `mount` if it came to an application's server. */
export async function dispatch(
  incoming: IncomingMessage,
  response: ServerResponse,
  service: Service,
  mount?: Mount,
): Promise<void> {
  let reply: Reply;
  try {
    const answer = await route(incoming, response, service, mount);
    reply = answer instanceof Reply ? answer : jsonReply(200, answer);
  } catch (error) {
    const problem = problemOf(error);
    reply = jsonReply(STATUS_OF[problem.code], { error: problem, ...(error instanceof ApiError && error.details) });
    if (problem.code === 'failed' && !response.destroyed) {
      service.logger.warn({ err: error }, `${incoming.method} ${incoming.url} failed: ${problem.message}`);
    }
  }
  // An application may have answered meanwhile, as at a time limit of its own, or have let other sites in.
  if (response.headersSent) return;
  for (const name of response.getHeaderNames()) if (name.startsWith('access-control-')) response.removeHeader(name);
  const { status, type, body } = reply;
  if (status === 401) response.setHeader('www-authenticate', 'Bearer');
  if (status === 503) response.setHeader('retry-after', '1');
  response.writeHead(status, { ...SAFETY_HEADERS, 'content-type': type, 'content-length': Buffer.byteLength(body) });
  response.end(body);
  // Unlike `resume`, this also works while a decompressor has yet to let go of the body.
  incoming.on('data', () => {});
  if (!incoming.complete) setTimeout(() => incoming.complete || incoming.destroy(), LINGER).unref();
}

async function route(incoming: IncomingMessage, response: ServerResponse, service: Service, mount: Mount | undefined) {
  const { routes, controller, token } = service;
  if (mount && token === undefined) checkLocal(incoming);
  const { path, query, redirect } = targetOf(incoming, mount);
  checkSite(incoming, path, token !== undefined);
  if (redirect) {
    response.setHeader('location', redirect);
    return new Reply(307, 'text/plain', '');
  }
  const segments = path.split('/');
  const found = routes.find((one) => fits(one.path.split('/'), segments));
  if (token !== undefined && !found?.isOpen) checkToken(incoming, token);
  const paths = routes.map((one) => one.path);
  if (!found) throw notFound('route', path, paths);
  if ((incoming.method === 'HEAD' ? 'GET' : incoming.method) !== found.method) {
    response.setHeader('allow', found.method === 'GET' ? 'GET, HEAD' : found.method);
    throw new ApiError('method-not-allowed', `${path} takes ${found.method}.`);
  }
  const search = new URLSearchParams(query);
  // Probes and scrapers add parameters of their own.
  const stranger = path.startsWith('/api/') && [...search.keys()].find((name) => !found.parameters?.includes(name));
  if (stranger) throw badRequest(`${found.path} has no parameter "${stranger}".`);
  const name = decoded(segments[found.path.split('/').indexOf('*')] ?? '');
  return found.answer(new Request(incoming, response, name, search, controller, mount));
}

function fits(pattern: readonly string[], segments: readonly string[]): boolean {
  return (
    pattern.length === segments.length &&
    pattern.every((part, at) => (part === '*' ? segments[at] : part === segments[at]))
  );
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw badRequest('The path has a malformed % escape.');
  }
}
