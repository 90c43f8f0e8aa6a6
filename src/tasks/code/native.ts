import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { getOrAdd } from '../../common/collections.js';

const PACKAGE = /^(.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+))[\\/]/;
/** What the usual tools for building and fetching addons put in a package.json. */
const SIGNS = ['gypfile', 'napi', 'neon', 'binary'];

/** The name of the native addon that a file is part of. Most packages find theirs as they run, where no bundler sees it. */
export function addonAt(file: string, verdicts: Map<string, boolean>): string | undefined {
  const [, folder, name] = PACKAGE.exec(file) ?? [];
  if (file.endsWith('.node')) return name ?? file;
  return folder !== undefined && getOrAdd(verdicts, folder, () => isNative(folder)) ? name : undefined;
}

function isNative(folder: string): boolean {
  if (existsSync(join(folder, 'binding.gyp'))) return true;
  const manifest = join(folder, 'package.json');
  if (!existsSync(manifest)) return false;
  const fields = JSON.parse(readFileSync(manifest, 'utf8').trim()) as Record<string, unknown>;
  return SIGNS.some((sign) => fields[sign]);
}
