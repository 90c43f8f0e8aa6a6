import { join } from 'node:path';
import { freePort, HOST, Server } from '../../support/servers/server.js';

const REGISTER = new URL('../../support/register.js', import.meta.url).href;

/** A unit process that can be killed, restarted and frozen like any server. `call` runs one of those in serve.ts. */
export async function startUnit(properties, placement?, folder = placement ? '../grid-unit' : '.') {
  const port = await freePort();
  const server = await new Server('unit', port, (dataDir) => ({
    program: process.execPath,
    args: [
      `--import=${REGISTER}`,
      join(import.meta.dirname, 'serve.ts'),
      JSON.stringify({
        host: HOST,
        port,
        root: join(import.meta.dirname, folder),
        options: { properties, ...(placement ?? { dataDir }) },
      }),
    ],
    ready: /Taking calls/,
  })).start();

  /** Resolves to undefined if no answer came, in which case the call may or may not have had its effect. */
  const call = (name, argument = {}) =>
    fetch(`http://${HOST}:${port}/${name}`, { method: 'POST', body: JSON.stringify(argument) })
      .then((response) => response.json())
      .catch(() => undefined);
  return Object.assign(server, { call });
}
