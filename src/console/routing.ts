import { groupBy } from '../common/collections.js';
import { messageOf } from '../common/errors.js';
import { chooseSpace } from '../unit/feed/choose-space.js';
import type { AgentCalls } from './agent/remote.js';
import { ApiError, problemOf } from './api-error.js';
import type { Wiring } from './api-types.js';

// Where a console serves several units, these take one agent of each, and find those that a request is for.

export async function agentForType(agents: readonly AgentCalls[], typeName: string): Promise<AgentCalls> {
  if (agents.length === 1) return agents[0]!;
  const each = agents.map(async (agent) => (await agent.candidates(typeName)).map((one) => ({ ...one, agent })));
  const candidates = (await Promise.all(each)).flat();
  try {
    return chooseSpace(candidates, typeName).agent;
  } catch (error) {
    throw new ApiError('bad-request', messageOf(error));
  }
}

export async function agentWithRollover(
  agents: readonly AgentCalls[],
  matches: (rollover: { name: string; type: string }) => boolean,
): Promise<AgentCalls | undefined> {
  if (agents.length === 1) return agents[0];
  const rollovers = await Promise.all(agents.map((agent) => agent.rollovers()));
  return agents.find((_, at) => rollovers[at]!.some(matches));
}

/** Gives an order to every agent. That one does not know the name is a failure only if none does. */
export async function orderAll(agents: readonly AgentCalls[], order: (agent: AgentCalls) => Promise<void>) {
  const outcomes = await Promise.allSettled(agents.map(order));
  const errors = outcomes.flatMap((outcome): unknown[] => (outcome.status === 'rejected' ? [outcome.reason] : []));
  const real = errors.filter((error) => problemOf(error).code !== 'not-found');
  if (real.length > 0 || errors.length === agents.length) throw real[0] ?? errors[0];
}

/** The units meet at their spaces. Sources and targets are numbered within each unit. */
export function joinWirings(wirings: readonly Wiring[]): Wiring {
  if (wirings.length === 1) return wirings[0]!;
  const idIn = (unit: number, id: string): string => (/^(source|target):/.test(id) ? `${id}/${unit + 1}` : id);
  const nodes = wirings.flatMap(({ nodes }, unit) => nodes.map((node) => ({ ...node, id: idIn(unit, node.id) })));
  return {
    nodes: [...groupBy(nodes, ({ id }) => id).values()].map(([first]) => first!),
    edges: wirings.flatMap(({ edges }, unit) =>
      edges.map(({ from, to }) => ({ from: idIn(unit, from), to: idIn(unit, to) })),
    ),
  };
}
