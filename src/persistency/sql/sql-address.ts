import { resolve } from 'node:path';
import { text } from '../../archive/database/options.js';
import { OptionError } from '../../common/options.js';

export interface SqlAddress {
  readonly kind: 'sqlite' | 'postgres' | 'mysql';
  /** What the driver is given: a URL, or SQLite's file. */
  readonly target: string;
  /** The only form that messages show. */
  readonly location: string;
}

// Strict about "@", so that no piece of a password is ever taken for a host and shown.
const SERVER = /^(postgres|postgresql|mysql|mariadb):\/\/(?:[^/?#@]*@)?([^/?#@]+\/[^?#@]+)(?:\?[^#@]*)?$/;

/** `root` is where a relative file name starts. */
export function sqlAddress(url: string, root = '.'): SqlAddress {
  const [, file] = /^sqlite:(?:\/\/)?(.+)$/.exec(text('url', url)) ?? [];
  if (file) return { kind: 'sqlite', target: resolve(root, file), location: resolve(root, file) };
  const [, scheme, place] = SERVER.exec(url) ?? [];
  if (scheme && URL.canParse(url)) {
    return {
      kind: scheme.startsWith('postgres') ? 'postgres' : 'mysql',
      target: url,
      location: `${scheme}://${place}`,
    };
  }
  throw new OptionError(
    'url',
    'must look like sqlite:file.db or postgres://user:password@host:port/database, or the same with mysql or mariadb, ' +
      'with any of @ / ? # in a name or password percent-encoded',
  );
}
