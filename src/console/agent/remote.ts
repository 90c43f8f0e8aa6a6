import { ApiError, type Problem, problemOf } from '../api-error.js';
import type { Agent } from './agent.js';

/** An agent's methods, wherever it runs. */
export type AgentCalls = { readonly [Method in keyof Agent]: Agent[Method] };

export interface Call {
  readonly method: keyof AgentCalls;
  readonly inputs: unknown[];
}

export type Answer = { readonly result: unknown } | { readonly problem: Problem };

/** Stands for the agent of another process. `send` resolves to undefined if that process ends first. */
export function remoteAgent(name: string, send: (call: Call) => Promise<Answer | undefined>): AgentCalls {
  async function call(method: Call['method'], inputs: unknown[]): Promise<unknown> {
    const answer = await send({ method, inputs });
    if (!answer) throw new ApiError('unavailable', `Instance ${name} ended before it answered.`);
    if ('problem' in answer) throw new ApiError(answer.problem.code, answer.problem.message);
    return answer.result;
  }
  return new Proxy({} as AgentCalls, {
    // With a `then`, it would be taken for a promise when one resolves to it.
    get: (_, method: Call['method'] | 'then') =>
      method === 'then' ? undefined : (...inputs: unknown[]) => call(method, inputs),
  });
}

/** The other end of a remote agent. */
export async function answerOf(agent: Agent, { method, inputs }: Call): Promise<Answer> {
  try {
    return { result: await (agent[method] as (...inputs: unknown[]) => Promise<unknown>).apply(agent, inputs) };
  } catch (error) {
    return { problem: problemOf(error) };
  }
}
