import { readFile } from 'node:fs/promises';
import { relative, sep } from 'node:path';
import { type Plugin, type PluginBuild, transform } from 'esbuild';
import { getOrAdd } from '../../common/collections.js';
import { HOST } from '../threads/host.js';
import { addonAt } from './native.js';
import { prepare, type Prepared } from './prepare.js';

/** Turns a source file into JavaScript with an inline source map, or gives `undefined` if it needs no compiling. */
export type Compile = (file: string, text: string) => string | undefined;

/** A class that a bundle must hold. */
export interface RequiredClass {
  readonly file: string;
  readonly name: string;
}

const SCRIPT = /\.[cm]?[jt]s$/;
/** How compiled code asks for the compiler's helpers, which are spaceunit's dependency and not the user's. */
const HELPER = /^spaceunit-helper:/;

export function moduleName(file: string, root: string): string {
  return relative(root, file).replaceAll(sep, '/');
}

/** Gives the bundler the user's modules as they must be on a node, and notes what it learns of them. */
export class Sources implements Plugin {
  readonly name = 'spaceunit';
  readonly #prepared = new Map<string, Promise<Prepared>>();
  readonly #isNative = new Map<string, boolean>();
  readonly #users = new Set<string>();

  constructor(
    private readonly needs: readonly RequiredClass[],
    private readonly root: string,
    private readonly compile: Compile | undefined,
  ) {}

  readonly setup = (build: PluginBuild): void => {
    build.onResolve({ filter: /^spaceunit$/ }, ({ path, importer }) => {
      this.#users.add(importer);
      return { path, namespace: 'host' };
    });
    build.onLoad({ filter: /^/, namespace: 'host' }, () => ({ contents: `module.exports = ${HOST}.spaceunit;` }));
    build.onResolve({ filter: HELPER }, ({ path, kind }) =>
      build.resolve(path.replace(HELPER, ''), { kind, resolveDir: import.meta.dirname }),
    );
    build.onLoad({ filter: /^/, namespace: 'file' }, async ({ path }) => {
      const addon = addonAt(path, this.#isNative);
      if (addon) return { errors: [{ text: `${addon} is a native addon, which cannot be sent to a node` }] };
      const isOwn = !path.split(sep).includes('node_modules') || this.needs.some(({ file }) => file === path);
      return isOwn && SCRIPT.test(path) ? { contents: (await this.prepared(path)).text, loader: 'js' } : undefined;
    });
  };

  prepared(file: string): Promise<Prepared> {
    return getOrAdd(this.#prepared, file, () => this.#prepare(file));
  }

  /** Whether the bundle needs no more of spaceunit than the decorators of tasks. */
  async usesOnlyDecorators(): Promise<boolean> {
    const users = await Promise.all([...this.#users].map(async (file) => this.#prepared.get(file)));
    return users.every((user) => user?.usesOnlyDecorators);
  }

  /** The user's own among some files, by their names. */
  async modulesAmong(files: readonly string[]): Promise<Map<string, Prepared>> {
    const own = files.filter((file) => this.#prepared.has(file));
    return new Map(
      await Promise.all(own.map(async (file) => [moduleName(file, this.root), await this.prepared(file)] as const)),
    );
  }

  async #prepare(file: string): Promise<Prepared> {
    const source = await readFile(file, 'utf8');
    const text = this.compile ? (this.compile(file, source) ?? source) : await stripTypes(file, source);
    const needed = this.needs.filter((need) => need.file === file).map(({ name }) => name);
    return prepare(file, moduleName(file, this.root), text, needed);
  }
}

/** For a grid that is made in code, whose classes some other tool has loaded. */
async function stripTypes(file: string, source: string): Promise<string> {
  if (!file.endsWith('ts')) return source;
  const tsconfigRaw = { compilerOptions: { experimentalDecorators: true, useDefineForClassFields: false } };
  return (await transform(source, { loader: 'ts', sourcefile: file, sourcemap: 'inline', tsconfigRaw })).code;
}
