import { resolve } from 'node:path';
import type { Logger } from '../common/logger.js';
import { withPackages } from '../common/optional-packages.js';
import { OptionError, text } from '../common/options.js';
import { checkLogin } from './shared/login.js';
import type { ExpiringStore } from './archive.js';
import type { Mapping } from './mapping.js';
import type { TableStore } from './tables.js';

export interface SqlAddress {
  readonly scheme: keyof typeof DIALECTS;
  /** What the driver is given: a URL, or SQLite's file. */
  readonly target: string;
  /** The only form that messages show. */
  readonly location: string;
}

export interface SqlAccess extends SqlAddress {
  readonly connectTimeout: number;
}

export interface SqlArchiveSettings {
  readonly mappings: readonly Mapping[];
  /** In seconds. */
  readonly ttl: number | undefined;
  readonly timeout: number;
  readonly logger: Logger;
}

const postgres = {
  load: () => withPackages('PostgreSQL', ['pg'], import('./postgres/dialect.js')),
  loadArchive: () => withPackages('PostgreSQL', ['pg'], import('./postgres/archive.js')),
};
const mysql = {
  load: () => withPackages('MySQL or MariaDB', ['mysql2'], import('./mysql/dialect.js')),
  loadArchive: () => withPackages('MySQL or MariaDB', ['mysql2'], import('./mysql/archive.js')),
};

/** Each SQL database, by the schemes of its URLs. */
const DIALECTS = {
  sqlite: { load: () => import('./sqlite/dialect.js') },
  postgres,
  postgresql: postgres,
  mysql,
  mariadb: mysql,
};

const SERVER = /^(\w+):\/\/(?:[^/?#@]*@)?([^/?#@]+\/[^?#@]+)(?:\?[^#@]*)?$/;

/** `root` is where a relative file name starts. */
export function sqlAddress(url: string, root = '.'): SqlAddress {
  const [, file] = /^sqlite:(?:\/\/)?(.+)$/.exec(text('url', url)) ?? [];
  if (file) return { scheme: 'sqlite', target: resolve(root, file), location: resolve(root, file) };
  checkLogin('url', url, /[@/?#]/);
  const [, scheme = '', place] = SERVER.exec(url) ?? [];
  if (Object.hasOwn(DIALECTS, scheme) && URL.canParse(url)) {
    return { scheme: scheme as SqlAddress['scheme'], target: url, location: `${scheme}://${place}` };
  }
  throw new OptionError(
    'url',
    'must look like sqlite:file.db or postgres://host:5432/database, or the same with mysql or mariadb, ' +
      'with user:password@ before the host for a login',
  );
}

export async function openSqlDatabase(access: SqlAccess): Promise<TableStore> {
  const { dialect } = await DIALECTS[access.scheme].load();
  const { SqlDatabase } = await import('./sql/database.js');
  return new SqlDatabase(dialect(access));
}

export async function openSqlArchive(access: SqlAccess, settings: SqlArchiveSettings): Promise<ExpiringStore> {
  const { mappings, ttl, timeout, logger } = settings;
  if (access.scheme === 'sqlite') return openSqliteArchive(access.target, ttl, mappings);
  const { archiveDialect } = await DIALECTS[access.scheme].loadArchive();
  const { ServerArchive } = await import('./sql/archive/server-archive.js');
  const { SqlArchive } = await import('./sql/archive/archive.js');
  return new SqlArchive(new ServerArchive(archiveDialect(access), access.location, timeout, logger), ttl, mappings);
}

export async function openSqliteArchive(
  file: string,
  ttl: number | undefined,
  mappings: readonly Mapping[] = [],
): Promise<ExpiringStore> {
  const { SqliteArchive } = await import('./sqlite/archive.js');
  const { SqlArchive } = await import('./sql/archive/archive.js');
  return new SqlArchive(new SqliteArchive(file), ttl, mappings);
}
