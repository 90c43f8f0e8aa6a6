import { readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import { messageOf } from '../../common/errors.js';
import { OptionError, wholeNumber } from '../../common/options.js';
import { checkLogin } from '../shared/login.js';

export interface Endpoint {
  readonly host: string;
  readonly port: number;
  /** For TLS to a node that its cluster gives by an address: the name that it announces, or by which the cluster was found. */
  readonly name?: string;
}

/** All that a grid's URL says. */
export interface GridAddress {
  /** The URL without its login and settings: the only form that messages show. */
  readonly label: string;
  readonly seeds: readonly Endpoint[];
  readonly login: { username?: string; password?: string; db: number; tls?: ConnectionOptions };
  /** How long a call is tried through an outage, in milliseconds. */
  readonly timeout: number;
  /** How long a primary may be silent before a backup takes over, in milliseconds. */
  readonly primaryLease: number;
  readonly noReplica: 'continue' | 'refuse';
  /** Whether a write counts only once it would survive the end of its server's process. */
  readonly isDurable: boolean;
}

const FORM = /^(valkey|redis)(s?):\/\/(?:([^/?#]*)@)?([^/?#@]+)(?:\/(\d*))?(?:\?([^#@]*))?$/i;
const FILES = ['ca', 'cert', 'key'];
const SETTINGS = ['timeout', 'primary-lease', 'durability', 'no-replica', ...FILES];

export function parseAddress(url: string): GridAddress {
  checkLogin('grid', url, /[/?#]/);
  const [, scheme, secure, login = '', hosts, db, query] = FORM.exec(url) ?? [];
  if (!hosts) throw malformed();
  const settings = new URLSearchParams(query);
  if ([...settings.keys()].some((name) => !SETTINGS.includes(name))) {
    throw new OptionError('grid', `has an unknown setting. There are: ${SETTINGS.join(', ')}`);
  }
  const noReplica = settings.get('no-replica') ?? 'continue';
  if (noReplica !== 'continue' && noReplica !== 'refuse') {
    throw new OptionError('grid', 'must have no-replica=continue or no-replica=refuse');
  }
  const durability = settings.get('durability');
  if (durability !== null && durability !== 'none') {
    throw new OptionError('grid', 'must have durability=none, or no such setting');
  }
  const files = FILES.filter((name) => settings.has(name));
  if (!secure && files.length > 0) throw new OptionError('grid', `has ${files[0]}, which needs ${scheme}s://`);
  const tls = secure ? Object.fromEntries(files.map((name) => [name, read(name, settings.get(name)!)])) : undefined;
  return {
    label: `${scheme}${secure}://${hosts}`,
    seeds: hosts.split(',').map(endpointOf),
    login: { ...credentialsOf(login), db: Number(db ?? 0), tls },
    timeout: wholeNumber("grid's timeout", Number(settings.get('timeout') ?? 30_000), 1),
    primaryLease: wholeNumber("grid's primary-lease", Number(settings.get('primary-lease') ?? 3000), 100),
    noReplica,
    isDurable: durability === null,
  };
}

function endpointOf(text: string): Endpoint {
  const url = URL.parse(`valkey://${text}`);
  if (!url?.hostname) throw malformed();
  return { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || 6379) };
}

function credentialsOf(login: string): { username?: string; password?: string } {
  const [username, ...password] = login.split(':');
  return { username: decodeURIComponent(username!), password: decodeURIComponent(password.join(':')) };
}

function read(setting: string, file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new OptionError('grid', `has a ${setting} file that cannot be read: ${messageOf(error)}`);
  }
}

/** It does not quote the URL, in which a password could be anywhere. */
function malformed(): OptionError {
  return new OptionError(
    'grid',
    'must look like valkey://host:6379/0, or the same with valkeys, redis or rediss. The port and the database are ' +
      'optional, and a login goes before the host as user:password@',
  );
}
