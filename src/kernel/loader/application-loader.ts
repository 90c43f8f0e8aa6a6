import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { compiledFile } from './tsconfig.js';

type Exports = Record<string, unknown>;

/** What Vitest sets in the processes and threads that run its tests. */
interface VitestGlobals {
  readonly __vitest_index__?: { readonly vi: { importActual(file: string): Promise<Exports> } };
}

const require = createRequire(import.meta.url);

/** Jest runs this module in its sandbox, where it answers every `import()` itself and hooks are of no use. */
export const IS_IN_JEST = 'jest' in import.meta;

/**
 * Loads a unit's file as the application around the unit does, where the class loader would make a second copy of its
 * classes. Gives `undefined` if the application uses Node's own `import`, whose modules the class loader shares.
 */
export async function importAsApplication(file: string): Promise<Exports | undefined> {
  const vitest = (globalThis as VitestGlobals).__vitest_index__;
  if (vitest) return vitest.vi.importActual(file);
  const loaded = IS_IN_JEST ? file : compiledFile(file);
  if (loaded) return (await import(pathToFileURL(loaded).href)) as Exports;
  return file.endsWith('.ts') && requiresTypeScript() ? (require(file) as Exports) : undefined;
}

/** As tsx and ts-node do in a CommonJS project. */
function requiresTypeScript(): boolean {
  return '.ts' in require.extensions && Object.keys(require.cache).some((file) => file.endsWith('.ts'));
}
