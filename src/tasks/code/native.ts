import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE = /^(.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+))[\\/]/;
/** What the usual tools for building and fetching addons put in a package.json. */
const SIGNS = ['gypfile', 'napi', 'neon', 'binary'];

/** Tells which files are, or belong to, native addons. Most packages find theirs as they run, where no bundler sees it. */
export class Addons {
  readonly #isNative = new Map<string, boolean>();

  /** The name of the addon, if the file is part of one. */
  at(file: string): string | undefined {
    const [, folder, name] = PACKAGE.exec(file) ?? [];
    if (file.endsWith('.node')) return name ?? file;
    if (folder === undefined) return undefined;
    if (!this.#isNative.has(folder)) this.#isNative.set(folder, isNative(folder));
    return this.#isNative.get(folder) ? name : undefined;
  }
}

function isNative(folder: string): boolean {
  if (existsSync(join(folder, 'binding.gyp'))) return true;
  const manifest = join(folder, 'package.json');
  if (!existsSync(manifest)) return false;
  const fields = JSON.parse(readFileSync(manifest, 'utf8').trim()) as Record<string, unknown>;
  return SIGNS.some((sign) => fields[sign]);
}
