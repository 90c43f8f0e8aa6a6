import type { ErrorBody } from '../api-types.js';

const TOKEN_KEY = 'spaceunit-token';
const TIMEOUT = 15_000;

/** The unit has answered, with an error. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const token = {
  get: () => sessionStorage.getItem(TOKEN_KEY),
  set: (value: string) => sessionStorage.setItem(TOKEN_KEY, value),
};

export function get<Answer>(path: string): Promise<Answer> {
  return call(path, { signal: AbortSignal.timeout(TIMEOUT) });
}

export function post<Answer>(path: string, body: object = {}): Promise<Answer> {
  return call(path, { method: 'POST', body: JSON.stringify(body) });
}

export function containerPath(name: string): string {
  return `api/containers/${encodeURIComponent(name)}`;
}

async function call<Answer>(path: string, init: RequestInit): Promise<Answer> {
  const headers = new Headers({ 'content-type': 'application/json' });
  if (token.get()) headers.set('authorization', `Bearer ${token.get()}`);
  const response = await fetch(path, { ...init, headers });
  const body: unknown = JSON.parse(await response.text(), keepingDigits);
  if (response.ok) return body as Answer;
  const { code, message } = (body as ErrorBody).error;
  throw new Refusal(code, message);
}

/** An integer beyond 2^53 stays as its text, which JSON.stringify writes back as it was. */
function keepingDigits(_: string, value: unknown, context?: { source: string }): unknown {
  if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
  return (JSON as unknown as { rawJSON(text: string): unknown }).rawJSON(context!.source);
}
