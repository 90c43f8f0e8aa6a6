// Hooks on a thread of their own do not see what `require` is asked for. These patches stand in for them there.
import Module, { createRequire } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { ownEntryPoint } from './running-copy.js';

/** Makes `require('spaceunit')` give the running copy. */
export function requireRunningCopy(): void {
  const loader = Module as unknown as { _resolveFilename: (request: string, ...rest: unknown[]) => string };
  const usual = loader._resolveFilename;
  loader._resolveFilename = (request, ...rest) => {
    const own = ownEntryPoint(request);
    return own ? fileURLToPath(own) : usual.call(loader, request, ...rest);
  };
}

/**
 * Mocha tries `require` on a test file first. That goes round the compiler, and its error hides the test's own.
 * Mocha awaits whatever it gets, so it gets the import.
 */
export function importTypeScriptForMocha(): void {
  const { extensions } = createRequire(import.meta.url);
  const usual = extensions['.js'];
  extensions['.js'] = (module, file): unknown => {
    const isFromMocha = /[\\/]node_modules[\\/]mocha[\\/]/.test(module.parent?.filename ?? '');
    if (!isFromMocha || !/\.m?ts$/.test(file)) return usual(module, file);
    return (module.exports = import(pathToFileURL(file).href));
  };
}
