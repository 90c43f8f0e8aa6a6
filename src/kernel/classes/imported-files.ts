import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { EXTENSIONS } from './class-finder.js';
import { parse } from './shape.js';

/** These modules and all that they import by a relative path, directly or not. */
export function withImportedFiles(modules: Iterable<string>): Set<string> {
  const files = new Set(modules);
  for (const file of files) {
    const { staticImports, staticExports } = parse(file, readFileSync(file, 'utf8')).module;
    for (const { moduleRequest } of [...staticImports, ...staticExports.flatMap(({ entries }) => entries)]) {
      const found = moduleRequest?.value.startsWith('.') && moduleAt(resolve(dirname(file), moduleRequest.value));
      if (found) files.add(found);
    }
  }
  return files;
}

/** A specifier may lack its extension, have that of the compiled file, or name a folder. */
export function moduleAt(path: string): string | undefined {
  return [path.replace(/\.[mc]?[jt]s$/, ''), resolve(path, 'index')]
    .flatMap((stem) => EXTENSIONS.map((extension) => stem + extension))
    .find((file) => existsSync(file) && statSync(file).isFile());
}
