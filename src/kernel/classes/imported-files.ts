import { existsSync, readFileSync, statSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname, isAbsolute, resolve } from 'node:path';
import { ownEntryPoint } from '../loader/running-copy.js';
import { aliasedPaths } from '../loader/tsconfig.js';
import { EXTENSIONS } from './class-finder.js';
import { parse } from './shape.js';

/** These modules and all that they import, directly or not. Of an installed package, that is only its entry module. */
export function withImportedFiles(modules: Iterable<string>): Set<string> {
  const files = new Set(modules);
  const entryModules = new Set<string>();
  for (const file of files) {
    const { staticImports, staticExports } = parse(file, readFileSync(file, 'utf8')).module;
    for (const { moduleRequest } of [...staticImports, ...staticExports.flatMap(({ entries }) => entries)]) {
      const found = moduleRequest && importedBy(file, moduleRequest.value);
      if (found) (isInstalled(found) && !moduleRequest.value.startsWith('.') ? entryModules : files).add(found);
    }
  }
  return new Set([...files, ...entryModules]);
}

const isInstalled = (file: string): boolean => /[\\/]node_modules[\\/]/.test(file);

function importedBy(importer: string, specifier: string): string | undefined {
  if (specifier.startsWith('.')) return moduleAt(resolve(dirname(importer), specifier));
  if (isBuiltin(specifier) || ownEntryPoint(specifier)) return undefined;
  const aliased = aliasedPaths(specifier, dirname(importer)).map(moduleAt).find(Boolean);
  try {
    const file = aliased ?? createRequire(importer).resolve(specifier);
    return isAbsolute(file) ? moduleAt(file) : undefined;
  } catch {
    // A package of types, or one that only `import` can resolve.
    return undefined;
  }
}

/** A specifier may lack its extension, have that of the compiled file, or name a folder. */
export function moduleAt(path: string): string | undefined {
  return [path.replace(/\.[mc]?[jt]s$/, ''), resolve(path, 'index')]
    .flatMap((stem) => EXTENSIONS.map((extension) => stem + extension))
    .find((file) => existsSync(file) && statSync(file).isFile());
}
