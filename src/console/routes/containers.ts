import { sum } from '../../common/collections.js';
import { isEntryId, plainIdOf } from '../../query/ids.js';
import { upgradeParkingName } from '../../space/entries/upgrades/upgrade.js';
import { ApiError, badRequest } from '../api-error.js';
import type { ContainerStatus, Discarded, Id, ParkedList, Replayed } from '../api-types.js';
import type { Request, Route } from '../http/route.js';
import { LIMITS } from '../limits.js';

export const CONTAINERS: readonly Route[] = [
  { method: 'POST', path: '/api/containers/*/pause', answer: setPaused.bind(null, true) },
  { method: 'POST', path: '/api/containers/*/resume', answer: setPaused.bind(null, false) },
  {
    method: 'GET',
    path: '/api/containers/*/parked',
    parameters: ['limit', 'offset'],
    answer: (request) => request.entriesReply(() => listParked(request)),
  },
  { method: 'POST', path: '/api/containers/*/parked/replay', answer: unpark.bind(null, 'replay') },
  { method: 'POST', path: '/api/containers/*/parked/discard', answer: unpark.bind(null, 'discard') },
];

async function setPaused(paused: boolean, { name, controller }: Request): Promise<ContainerStatus> {
  await controller.setPaused(name, paused);
  const status = (await controller.snapshot()).containers
    .flatMap((container) => [container, ...(container.archives ?? [])])
    .find((container) => container.name === name);
  if (!status) throw new ApiError('unavailable', 'No instance answers just now.');
  return status;
}

async function listParked(request: Request): Promise<ParkedList> {
  const limit = request.number('limit', LIMITS.entries.usual, LIMITS.entries.most);
  const offset = request.number('offset', 0, Number.MAX_SAFE_INTEGER);
  const agents = (await ownersOf(request)).map(({ member }) => member.agent);
  // The page may lie anywhere in each partition's list, so its times are found first, and then its entries fetched.
  const times = await Promise.all(agents.map((agent) => agent.parkedTimes(request.name)));
  const inOrder = times.flatMap((list, owner) => list.map((time) => ({ time, owner }))).sort((a, b) => a.time - b.time);
  const [before, page] = [inOrder.slice(0, offset), inOrder.slice(offset, offset + limit)];
  const parts = agents.map(async (agent, owner) => {
    const [skipped, shown] = [before, page].map((part) => sum(part, (one) => Number(one.owner === owner)));
    return shown ? agent.parked(request.name, skipped!, shown, (LIMITS.resultBytes * shown) / page.length) : [];
  });
  const entries = (await Promise.all(parts)).flat().sort((a, b) => a.parkedAt.localeCompare(b.parkedAt));
  return { total: inOrder.length, entries };
}

async function unpark(fate: 'replay' | 'discard', request: Request): Promise<Replayed | Discarded> {
  const { ids: given, all } = await request.members('ids', 'all');
  const ids = Array.isArray(given) ? given.map(plainIdOf) : given;
  const isClear = ids === undefined ? all === true : all === undefined && Array.isArray(ids) && ids.every(isEntryId);
  if (!isClear) throw badRequest(`Say what to ${fate}: {"ids": [7, "a", ["eu", 7]]} or {"all": true}.`);
  const owners = await ownersOf(request);
  const counts = await Promise.all(
    owners.map(({ member }) => member.agent.unpark(request.name, fate, ids as Id[] | undefined)),
  );
  const total = sum(counts, (count) => count);
  return fate === 'replay' ? { replayed: total } : { discarded: total };
}

/** What could not be upgraded is parked under a name of its space, as if that were a container. */
async function ownersOf({ name, controller }: Request) {
  if (!name.endsWith(upgradeParkingName(''))) return controller.ownersOf(name);
  const snapshot = await controller.snapshot({ withBacklogs: false });
  const [, readings] = [...snapshot.spaceReadings].find(([space]) => upgradeParkingName(space) === name) ?? [];
  if (!readings || controller.stateBy(snapshot) !== 'ready') return controller.ownersOf(name);
  return readings.filter(({ counts }) => counts);
}
