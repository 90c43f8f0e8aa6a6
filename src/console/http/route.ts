import type { UnitController } from '../unit-controller.js';
import type { Request } from './request.js';

export interface Route {
  readonly method: 'GET' | 'POST';
  /** One segment may be `*`, which becomes the request's `name`. */
  readonly path: string;
  /** The names that its query string may have. */
  readonly parameters?: readonly string[];
  /** Whether it gives nothing of the unit away, and so needs no token. */
  readonly isOpen?: boolean;
  /** Anything but a Reply is sent as JSON, with status 200. */
  answer(request: Request, controller: UnitController): Promise<object>;
}

export class Reply {
  constructor(
    readonly status: number,
    readonly type: string,
    readonly body: string | Buffer,
  ) {}
}

/** JSON in which a bigint keeps every digit. `value` is plain data. */
export function jsonReply(status: number, value: object): Reply {
  return new Reply(status, 'application/json; charset=utf-8', `${spell(value)}\n`);
}

function spell(value: unknown): string {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null || value instanceof Date) return JSON.stringify(value ?? null);
  if (Array.isArray(value)) return `[${Array.from(value, spell).join(',')}]`;
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([name, member]) => `${JSON.stringify(name)}:${spell(member)}`).join(',')}}`;
}
