import { ApiError } from '../api-error.js';
import type { Access, QueryResult } from '../api-types.js';
import type { UnitController } from '../unit-controller.js';
import type { Request } from '../http/request.js';
import type { Route } from '../http/route.js';
import { LIMITS } from '../limits.js';

const MOST_PARAMETERS = 10_000;

export const QUERIES: readonly Route[] = [
  { method: 'POST', path: '/api/query', answer: query },
  { method: 'POST', path: '/access/disable', answer: (_, controller) => setAccess('disabled', controller) },
  { method: 'POST', path: '/access/enable', answer: (_, controller) => setAccess('enabled', controller) },
];

async function query(request: Request, controller: UnitController): Promise<QueryResult> {
  const { usual, most } = LIMITS.entries;
  const {
    type,
    where = '',
    parameters = [],
    limit = usual,
  } = await request.members('type', 'where', 'parameters', 'limit');
  if (typeof type !== 'string' || type === '') throw new ApiError('bad-request', '"type" takes the name of a type.');
  if (typeof where !== 'string') throw new ApiError('bad-request', '"where" takes text, such as "Processed = ?".');
  if (!Array.isArray(parameters) || parameters.length > MOST_PARAMETERS) {
    throw new ApiError(
      'bad-request',
      `"parameters" takes an array, with a value for each ?, and at most ${MOST_PARAMETERS}.`,
    );
  }
  if (typeof limit !== 'number' || !Number.isInteger(limit) || limit < 0 || limit > most) {
    throw new ApiError('bad-request', `"limit" takes a whole number from 0 to ${most}.`);
  }
  return controller.query({ type, where, parameters, limit });
}

async function setAccess(access: Access['access'], controller: UnitController): Promise<Access> {
  await controller.setAccess(access === 'enabled');
  return { access };
}
