import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { findProgram } from './install.ts';
import { freePort, HOST, Server } from './server.ts';

export interface MysqlServer extends Server {
  /** With the superuser's login, and the server's public key, which a login without TLS needs. */
  urlOf(database: string): string;
}

const PASSWORD = 'my-s3cret';

/** One MySQL server, whose time zone is not UTC. It outlives a kill, and a power cut only if it `syncs`. */
export async function startMysql({ syncs = false } = {}): Promise<MysqlServer> {
  const program = await findProgram('mysqld', 'SPACEUNIT_MYSQLD', 'mysql-server');
  const port = await freePort();
  const server = await new Server('mysql', port, (folder) => {
    const common = [
      '--no-defaults',
      `--user=${userInfo().username}`,
      `--datadir=${join(folder, 'data')}`,
      ...(syncs ? [] : ['--innodb-flush-log-at-trx-commit=2', '--innodb-doublewrite=0']),
      '--performance-schema=0',
      '--skip-log-bin',
    ];
    execFileSync(program, [...common, '--initialize-insecure'], { stdio: 'pipe' });
    writeFileSync(join(folder, 'login.sql'), `ALTER USER root@localhost IDENTIFIED BY '${PASSWORD}';`);
    const args = [
      ...common,
      `--bind-address=${HOST}`,
      `--port=${port}`,
      `--socket=${join(folder, 'socket')}`,
      `--init-file=${join(folder, 'login.sql')}`,
      '--mysqlx=0',
      '--default-time-zone=+05:00',
    ];
    return { program, args, ready: /ready for connections/ };
  }).start();
  const key = encodeURIComponent(readFileSync(join(server.folder, 'data', 'public_key.pem'), 'utf8'));
  const urlOf = (database: string) => `mysql://root:${PASSWORD}@${HOST}:${port}/${database}?serverPublicKey=${key}`;
  return Object.assign(server, { urlOf });
}

let shared: Promise<MysqlServer> | undefined;

/** One server for the whole run. Use a database of your own in it, and never stop, kill or freeze it. */
export function sharedMysql(): Promise<MysqlServer> {
  return (shared ??= startMysql());
}
