// The other side of threaded-session.ts.
import { parentPort } from 'node:worker_threads';
import { SqliteSession } from './session.js';
import type { Reply, Request } from './threaded-session.js';

const sessions = new Map<number, SqliteSession>();

async function answer({ session: id, file, statement }: Request): Promise<Reply['rows']> {
  if (statement) {
    const session = sessions.get(id) ?? new SqliteSession(file);
    if (!sessions.has(id)) {
      sessions.set(id, session);
      await session.open();
    }
    return session.run(statement);
  }
  sessions.get(id)?.close();
  sessions.delete(id);
  return [];
}

parentPort!.on('message', (request: Request) => {
  const reply = (outcome: Omit<Reply, 'call'>): void => parentPort!.postMessage({ call: request.call, ...outcome });
  answer(request).then(
    (rows) => reply({ rows }),
    ({ message, code, rawCode }: NonNullable<Reply['error']>) => reply({ error: { message, code, rawCode } }),
  );
});
