import { Worker } from 'node:worker_threads';
import { UnavailableError } from '../../common/faults.js';
import type { Properties } from '../../query/syntax.js';
import type { Statement } from '../sql/dialect.js';
import { SqliteSession } from './session.js';

export interface Request {
  readonly call: number;
  readonly session: number;
  readonly file: string;
  /** Without one, the session is closed. */
  readonly statement: Statement | undefined;
}

export interface Reply {
  readonly call: number;
  readonly rows?: Properties[];
  readonly error?: {
    readonly message: string;
    readonly code?: string | undefined;
    readonly rawCode?: number | undefined;
  };
}

const waiting = new Map<number, (reply: Omit<Reply, 'call'>) => void>();
let thread: Worker | undefined;
let lastNumber = 0;

/** One thread serves the whole process, and keeps it alive only while it owes an answer. */
function startThread(): Worker {
  const worker = new Worker(new URL('sqlite-thread.js', import.meta.url), { execArgv: [] });
  worker.on('message', (reply: Reply) => waiting.get(reply.call)?.(reply));
  return worker.on('error', ({ message }) => {
    thread = undefined;
    for (const settle of waiting.values()) settle({ error: { message } });
  });
}

function ask(request: Omit<Request, 'call'>): Promise<Properties[]> {
  const worker = (thread ??= startThread());
  const call = ++lastNumber;
  return new Promise((resolve, reject) => {
    worker.postMessage({ ...request, call } satisfies Request);
    worker.ref();
    waiting.set(call, ({ rows, error }) => {
      waiting.delete(call);
      if (waiting.size === 0) worker.unref();
      if (rows) resolve(rows);
      else reject(Object.assign(new Error(error!.message), error));
    });
  });
}

/** Runs statements on another thread, so that neither a long scan nor the disk holds up the event loop. It cannot stream. */
export class ThreadedSqliteSession extends SqliteSession {
  readonly #session = ++lastNumber;
  #isClosed = false;

  override async open(): Promise<void> {
    this.assertExists();
  }

  override async run({ sql, parameters }: Statement): Promise<Properties[]> {
    if (this.#isClosed) throw new UnavailableError(`${this.file} has been closed`);
    return ask({ session: this.#session, file: this.file, statement: { sql, parameters } });
  }

  /** A statement that is under way runs to its end. */
  override close(): void {
    this.#isClosed = true;
    ask({ session: this.#session, file: this.file, statement: undefined }).catch(() => {});
  }
}
