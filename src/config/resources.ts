import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import type * as Glob from 'tinyglobby';
import { Problem } from '../common/diagnostic.js';
import { nearMiss } from '../common/near-miss.js';

interface Folders {
  /** Where a plain path starts. */
  readonly base: string;
  /** Where a `classpath:` path starts. */
  readonly root: string;
}

interface Resources {
  /** Absolute paths of files that exist. */
  readonly files: string[];
  /** Whether finding none is no mistake, as with a pattern. */
  readonly optional: boolean;
  /** The absolute path or pattern that was looked for. */
  readonly path: string;
}

/** Finds the files that a Spring resource location names. Nothing is fetched from a network. */
export function findResources(location: string, { base, root }: Folders): Resources {
  const [, scheme, rest = ''] = /^(?:([a-z][a-z+]+\*?):)?(.*)$/is.exec(location.trim().replaceAll('\\', '/'))!;
  let [folder, name] = [base, rest];
  if (scheme === 'classpath' || scheme === 'classpath*') {
    [folder, name] = [root, `./${rest}`];
  } else if (scheme === 'file') {
    [folder, name] = [
      root,
      unescape(rest)
        .replace(/^\/\/(?=\/)/, '')
        .replace(/^\/(?=[a-z]:)/i, ''),
    ];
  } else if (scheme !== undefined) {
    throw new Problem(
      `a location cannot start with "${scheme}:"`,
      'Write a path, or start it with classpath: or file:.',
    );
  } else if (rest.startsWith('/') && (existsSync(join(base, rest)) || !existsSync(rest))) {
    // Spring reads a leading slash as the start of a relative path.
    name = `.${rest}`;
  }

  const path = resolve(folder, name);
  if (!name.includes('*')) return { files: existsSync(path) ? [path] : [], optional: scheme === 'classpath*', path };
  const fixed = dirname(`${name.slice(0, name.indexOf('*'))}_`);
  const { globSync, escapePath } = glob();
  const pattern = relative(resolve(folder, fixed), path).replaceAll('\\', '/').split('*').map(escapePath).join('*');
  const files = globSync(pattern, { cwd: resolve(folder, fixed), absolute: true, ignore: '**/node_modules/**' });
  return { files: files.map((file) => resolve(file)).sort(), optional: true, path };
}

/** An absolute path as the user would spell it, given how they spelt `sibling`. */
export function spellLike(sibling: string, path: string): string {
  return isAbsolute(sibling) ? path : relative('.', path);
}

export function missingResource({ path }: Resources, sibling: string): Problem {
  const neighbours = glob().globSync('*', { cwd: dirname(path) });
  const meant = nearMiss(relative(dirname(path), path), neighbours);
  return new Problem(`${spellLike(sibling, path)} does not exist`, meant && `Did you mean ${meant}?`);
}

/** Loaded on first use, as few units name files by a pattern. */
function glob(): typeof Glob {
  return createRequire(import.meta.url)('tinyglobby') as typeof Glob;
}
