import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** The folder of the running copy. */
export const PACKAGE_ROOT = resolve(import.meta.dirname, '../../..');

interface InstallRecord {
  readonly packages?: Record<string, { readonly resolved?: string } | undefined>;
}

/**
 * What a package.json must say to get this spaceunit: the tarball or git URL that npm installed it from, or else its
 * folder. Never a version, which would fetch whatever a registry has under the name.
 */
export function originOfPackage(): string {
  const record = join(PACKAGE_ROOT, '../.package-lock.json');
  const { packages } = (existsSync(record) ? JSON.parse(readFileSync(record, 'utf8')) : {}) as InstallRecord;
  const source = packages?.['node_modules/spaceunit']?.resolved;
  if (source === undefined) return `file:${PACKAGE_ROOT}`;
  // The file is likely to be committed, so a login stays out of it.
  if (!source.startsWith('file:')) return source.replace(/(?<=https?:\/\/)[^/]*@/, '');
  const tarball = resolve(PACKAGE_ROOT, '../..', source.slice('file:'.length));
  return `file:${existsSync(tarball) ? tarball : PACKAGE_ROOT}`;
}
