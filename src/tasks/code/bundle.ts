import { createHash } from 'node:crypto';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build as esbuild, type BuildFailure, type ImportKind, type Message, type Metafile } from 'esbuild';
import { messageOf } from '../../common/errors.js';
import { DeploymentError } from '../errors.js';
import type { Bundle } from '../executor.js';
import { HOST, NEEDS_ALL } from '../threads/host.js';
import type { Prepared } from './prepare.js';
import { lookupRefused, programRefused } from './program.js';
import { type Compile, moduleName, type RequiredClass, Sources } from './sources.js';

interface Contents {
  readonly name: string;
  readonly taskFile: string | undefined;
  readonly needs: readonly RequiredClass[];
}

export interface Build {
  readonly bundle: Bundle;
  /** The user's own modules in it, by name. */
  readonly modules: ReadonlyMap<string, Omit<Prepared, 'text'>>;
  /** Whether jobs can hold this class. Not if its module is behind `import()` or `require`, and so may not have run. */
  provides(module: string, className: string): boolean;
}

const ENTRY = '(entry)';
/** CommonJS packages expect these, for Node's own modules at least. */
const BANNER =
  "import { createRequire as __createRequire } from 'node:module'; " +
  'var require = __createRequire(import.meta.url), __filename = import.meta.filename, __dirname = import.meta.dirname;';

/** Bundles the modules of a task's jobs, that of the task unless it is part of the program, and all that they import. */
export async function build({ name, taskFile, needs }: Contents, root: string, compile?: Compile): Promise<Build> {
  const sources = new Sources(needs, root, compile);
  const files = new Set(needs.map(({ file }) => file));
  try {
    for (const file of files) {
      const { program } = await sources.prepared(file);
      if (program) throw programRefused(moduleName(file, root), program, undefined);
    }
    if (taskFile !== undefined && !(await sources.prepared(taskFile)).program) files.add(taskFile);
    const { outputFiles, metafile } = await esbuild({
      stdin: { contents: entryFor([...files].sort(), root), sourcefile: ENTRY, resolveDir: root },
      absWorkingDir: root,
      outfile: join(root, 'bundle.mjs'),
      write: false,
      bundle: true,
      platform: 'node',
      format: 'esm',
      target: 'node20',
      keepNames: true,
      ignoreAnnotations: true,
      banner: { js: BANNER },
      sourcemap: 'external',
      sourcesContent: false,
      metafile: true,
      logLevel: 'silent',
      plugins: [{ name: sources.name, setup: sources.setup }],
    });
    const modules = await sources.modulesAmong(Object.keys(metafile.inputs).map((input) => resolve(root, input)));
    refuseImportedPrograms(metafile, modules);
    const lookupFrom = (module: string): string | undefined =>
      [...reachedFrom(module, metafile)].find((one) => modules.get(one)?.lookup);
    const refused = needs.map(({ file }) => lookupFrom(moduleName(file, root))).find(Boolean);
    if (refused) throw lookupRefused(refused, modules.get(refused)!.lookup!);
    const loaded = reachedFrom(ENTRY, metafile, 'import-statement');
    const provides: Build['provides'] = (module, className) =>
      loaded.has(module) && !!modules.get(module)?.classes.has(className) && !lookupFrom(module);
    const [map, script] = ['.map', '.mjs'].map((end) => outputFiles.find(({ path }) => path.endsWith(end))!.text);
    const code = `${script}${(await sources.usesOnlyDecorators()) ? '' : NEEDS_ALL}\n${inlineMap(map!, root)}`;
    const hash = createHash('sha256').update(code).digest('hex');
    return { bundle: { name, hash, builtAt: Date.now(), code }, modules, provides };
  } catch (error) {
    if (error instanceof DeploymentError) throw error;
    const reasons = (error as Partial<BuildFailure>).errors?.map(describe) ?? [messageOf(error)];
    throw new DeploymentError(`${name} cannot be bundled: ${[...new Set(reasons)].join('; ')}`);
  }
}

/** Reports exports too, for the classes that have no variable. */
function entryFor(files: readonly string[], root: string): string {
  const lines = files.map(
    (file, index) =>
      `import * as m${index} from ${JSON.stringify(file)};` +
      `${HOST}.register(${JSON.stringify(moduleName(file, root))}, m${index});`,
  );
  return lines.join('\n');
}

/** A module and all that it imports, in any way or in one only. */
function reachedFrom(start: string, { inputs }: Metafile, only?: ImportKind): Set<string> {
  const reached = new Set([start]);
  for (const module of reached) {
    for (const { path, kind } of inputs[module]?.imports ?? []) if (!only || kind === only) reached.add(path);
  }
  return reached;
}

function refuseImportedPrograms({ inputs }: Metafile, modules: Build['modules']): void {
  for (const [importer, { imports }] of Object.entries(inputs)) {
    for (const { path } of imports) {
      const sign = modules.get(path)?.program;
      if (sign) throw programRefused(path, sign, importer);
    }
  }
}

function describe({ text, location }: Message): string {
  return location && !location.file.endsWith(ENTRY) ? `${text} (imported by ${location.file})` : text;
}

/** With absolute paths, a stack trace from a node names the files as the caller has them. */
function inlineMap(json: string, root: string): string {
  const map = JSON.parse(json) as { sources: string[] };
  const base = pathToFileURL(join(root, 'bundle.mjs'));
  map.sources = map.sources.map((source) => new URL(source, base).href);
  return `//# sourceMappingURL=data:application/json;base64,${Buffer.from(JSON.stringify(map)).toString('base64')}`;
}
