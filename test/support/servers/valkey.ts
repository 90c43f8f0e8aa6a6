import { findProgram } from './install.ts';
import { freePort, HOST, Server } from './server.ts';

export interface ValkeyServer extends Server {
  url: string;
}

/** One valkey-server, which keeps nothing on disk unless `crashSafe` is set. */
export async function startValkey(
  options: { crashSafe?: boolean; password?: string; args?: string[] } = {},
): Promise<ValkeyServer> {
  const { crashSafe = false, password, args = [] } = options;
  const program = await findProgram('valkey-server', 'SPACEUNIT_VALKEY_SERVER', 'valkey-server');
  const port = await freePort();
  const server = await new Server('valkey', port, (folder) => ({
    program,
    args: [
      ['--bind', HOST, '--port', String(port), '--dir', folder, '--save', ''],
      crashSafe ? ['--appendonly', 'yes', '--appendfsync', 'always'] : ['--appendonly', 'no'],
      password ? ['--requirepass', password] : [],
      args,
    ].flat(),
    ready: /Ready to accept connections/,
  })).start();
  const login = password ? `:${encodeURIComponent(password)}@` : '';
  return Object.assign(server, { url: `valkey://${login}${HOST}:${port}` });
}
