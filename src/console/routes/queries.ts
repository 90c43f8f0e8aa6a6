import { badRequest } from '../api-error.js';
import type { Access } from '../api-types.js';
import type { Reply, Request, Route } from '../http/route.js';
import { LIMITS } from '../limits.js';

const MOST_PARAMETERS = 10_000;

export const QUERIES: readonly Route[] = [
  { method: 'POST', path: '/api/query', answer: query },
  { method: 'POST', path: '/access/disable', answer: setAccess.bind(null, 'disabled') },
  { method: 'POST', path: '/access/enable', answer: setAccess.bind(null, 'enabled') },
];

async function query(request: Request): Promise<Reply> {
  const { usual, most } = LIMITS.entries;
  const body = await request.members('type', 'where', 'parameters', 'limit');
  const { type, where = '', parameters = [], limit = usual } = body;
  if (typeof type !== 'string' || type === '') throw badRequest('"type" takes the name of a type.');
  if (typeof where !== 'string') throw badRequest('"where" takes text, such as "Processed = ?".');
  if (!Array.isArray(parameters) || parameters.length > MOST_PARAMETERS) {
    throw badRequest(`"parameters" takes an array, with a value for each ?, and at most ${MOST_PARAMETERS}.`);
  }
  if (typeof limit !== 'number' || !Number.isInteger(limit) || limit < 0 || limit > most) {
    throw badRequest(`"limit" takes a whole number from 0 to ${most}.`);
  }
  return request.entriesReply(() => request.controller.query({ type, where, parameters, limit }));
}

async function setAccess(access: Access['access'], { controller }: Request): Promise<Access> {
  await controller.setAccess(access === 'enabled');
  return { access };
}
