import type { Move } from '../agent/agent.js';
import { ApiError } from '../api-error.js';
import type { Rolled } from '../api-types.js';
import type { Fleet } from '../fleet.js';
import type { Request } from '../http/request.js';
import type { Route } from '../http/route.js';

export const ROLLOVERS: readonly Route[] = [
  { method: 'POST', path: '/api/rollovers/*/roll', answer: (request, fleet) => move('roll', request, fleet) },
  { method: 'POST', path: '/api/rollovers/*/restore', answer: (request, fleet) => move('restore', request, fleet) },
];

async function move(how: Move, request: Request, fleet: Fleet): Promise<Rolled> {
  const { date } = await request.members('date');
  if (typeof date === 'string' || typeof date === 'number' || typeof date === 'bigint' || date instanceof Date) {
    return fleet.anyAgent().move(request.name, how, date);
  }
  throw new ApiError('bad-request', `Say which date to ${how}: {"date": "2026-01-31"} or {"date": 101}.`);
}
