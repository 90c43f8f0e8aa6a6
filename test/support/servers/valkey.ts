import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { findProgram, fromCondaForge, run } from './install.ts';
import { freePort, HOST, Server } from './server.ts';

export interface ValkeyServer extends Server {
  url: string;
  /** Sends one command on a connection of its own. */
  command(name: string, ...args: (string | number)[]): Promise<unknown>;
}

export interface ValkeyOptions {
  /** Keeps an append-only file, as a space demands. It is never synced, since the tests kill processes and not machines. */
  crashSafe?: boolean;
  /** Runs Redis 7.0, the oldest server that a space supports. */
  redis?: boolean;
  password?: string;
  /** Takes only TLS, with a certificate of its own, which the URL names as its `ca`. */
  tls?: boolean;
  args?: string[];
}

/** One valkey-server, which keeps nothing on disk unless `crashSafe` is set. */
export async function startValkey(options: ValkeyOptions = {}): Promise<ValkeyServer> {
  const { crashSafe = false, redis = false, password, tls = false, args = [] } = options;
  const program = await (redis
    ? findRedis()
    : findProgram('valkey-server', 'SPACEUNIT_VALKEY_SERVER', 'valkey-server'));
  const port = await freePort();
  const files = tls ? await certify() : undefined;
  const server = await new Server('valkey', port, (folder) => ({
    program,
    args: [
      ['--bind', HOST, '--dir', folder, '--save', '', '--repl-diskless-sync-delay', '0'],
      files ? ['--port', '0', '--tls-port', String(port), '--tls-auth-clients', 'no'] : ['--port', String(port)],
      files ? ['--tls-cert-file', files.certificate, '--tls-key-file', files.key] : [],
      crashSafe ? ['--appendonly', 'yes', '--appendfsync', 'no'] : ['--appendonly', 'no'],
      password ? ['--requirepass', password] : [],
      args,
    ].flat(),
    ready: /Ready to accept connections/,
  })).start();
  const login = password ? `:${encodeURIComponent(password)}@` : '';
  const address = `${login}${HOST}:${port}`;

  async function command(name, ...rest) {
    const client = new Redis({ host: HOST, port, password, retryStrategy: () => null, enableReadyCheck: false });
    client.on('error', () => {});
    try {
      return await client.call(name, ...rest);
    } finally {
      client.disconnect();
    }
  }
  const url = files ? `valkeys://${address}?ca=${encodeURIComponent(files.certificate)}` : `valkey://${address}`;
  return Object.assign(server, { url, command });
}

/** A `redis-server` on PATH may be of any version, or be Valkey. */
async function findRedis(): Promise<string> {
  const otherwise = 'set SPACEUNIT_REDIS_SERVER to the path of a redis-server 7.0';
  return process.env.SPACEUNIT_REDIS_SERVER || fromCondaForge('redis-server=7.0', 'redis-server', otherwise);
}

export async function certify(): Promise<{ certificate: string; key: string }> {
  const folder = mkdtempSync(join(tmpdir(), 'spaceunit-tls-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const [certificate, key] = [join(folder, 'certificate.pem'), join(folder, 'key.pem')];
  const subject = ['-subj', '/CN=valkey', '-addext', `subjectAltName=IP:${HOST},DNS:localhost`];
  const kind = ['-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-days', '2'];
  await run('openssl', ['req', ...kind, ...subject, '-keyout', key, '-out', certificate]);
  return { certificate, key };
}
