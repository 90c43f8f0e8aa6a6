import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { getOrAdd } from '../../common/collections.js';
import type { Class } from '../../common/decorators.js';
import { ClassTable } from '../class-table.js';
import { DeploymentError } from '../errors.js';
import type { Bundle } from '../executor.js';
import { type Build, build } from './bundle.js';
import { classesInScopeOf, type Origin, originOf } from './locate.js';
import { type Compile, moduleName } from './sources.js';

interface BuildOptions {
  /** The folder from which modules are named. */
  readonly root: string;
  readonly compile: Compile | undefined;
}

/** One loaded task module, and the bundle that holds every class that its jobs have needed so far. */
export class TaskModule {
  readonly name: string;
  readonly classes = new ClassTable();

  readonly #taskFile: string | undefined;
  readonly #urls = new Map<string, string>();
  readonly #imports = new Map<string, Promise<void>>();
  readonly #deployed = new Set<Class>();
  #latest: Build | undefined;
  /** One build at a time, so that tasks which start together share the first. */
  #lastBuild: Promise<unknown> = Promise.resolve();

  /** `origin` is only a name for a task that no file declares. */
  constructor(
    origin: Origin | string,
    private readonly options: BuildOptions,
  ) {
    this.name = typeof origin === 'string' ? origin : moduleName(origin.file, options.root);
    if (typeof origin === 'string') return;
    this.#taskFile = origin.file;
    this.#urls.set(this.name, origin.url);
  }

  bundleWith(types: ReadonlySet<Class>): Bundle | Promise<Bundle> {
    if (this.#latest && [...types].every((type) => this.#deployed.has(type))) return this.#latest.bundle;
    const bundle = this.#lastBuild.then(() => this.#extend(types));
    this.#lastBuild = bundle.catch(() => {});
    return bundle;
  }

  /** Finds the classes that results name in their modules, which this process has loaded too. */
  async resolveClasses(ids: readonly string[]): Promise<void> {
    for (const id of ids.filter((one) => !this.classes.prototypeOf(one))) {
      const module = id.slice(0, id.lastIndexOf('#'));
      await getOrAdd(this.#imports, module, () => this.#import(module));
    }
  }

  async #import(module: string): Promise<void> {
    const isThere = (type: Class): boolean => originOf(type)?.file === resolve(this.options.root, module);
    const known = [...this.#deployed].find(isThere);
    if (known) this.classes.addAll(module, classesInScopeOf(known).filter(isThere));
    if (!this.#latest?.modules.has(module)) return;
    const url = this.#urls.get(module) ?? pathToFileURL(resolve(this.options.root, module)).href;
    // A module that only a node can load leaves its instances plain objects.
    this.classes.addAll(module, (await import(url).catch(() => ({}))) as object);
  }

  async #extend(types: ReadonlySet<Class>): Promise<Bundle> {
    const wanted = [...new Set([...this.#deployed, ...types])].filter((type) => !BUILT_IN.has(type));
    const needs = wanted.map((type) => {
      const { file, url } = requiredOrigin(type);
      return { type, file, url, name: type.name, module: moduleName(file, this.options.root) };
    });
    let latest = this.#latest;
    if (!latest || !needs.every(({ module, name }) => latest!.provides(module, name))) {
      const { root, compile } = this.options;
      latest = await build({ name: this.name, taskFile: this.#taskFile, needs }, root, compile);
    }
    for (const { type, module, url } of needs) {
      this.classes.add(module, type);
      this.#urls.set(module, url);
    }
    for (const type of types) this.#deployed.add(type);
    this.#latest = latest;
    return latest.bundle;
  }
}

const BUILT_IN = new ClassTable();

function requiredOrigin(type: Class): Origin {
  const origin = originOf(type);
  if (origin) return origin;
  throw new DeploymentError(
    `The class ${type.name} cannot be deployed, as no file declares it. Move it to a module, and import it from there.`,
  );
}

/** The task modules of one caller. The tasks of one module share a deployment, and so their resources. */
export class TaskModules {
  readonly #modules = new Map<string, TaskModule>();

  constructor(private readonly options: BuildOptions) {}

  of(task: Class): TaskModule {
    const origin = originOf(task);
    return getOrAdd(this.#modules, origin?.url ?? task.name, () => new TaskModule(origin ?? task.name, this.options));
  }

  /** Has the next task read its code from the disk again. Returns the name of its deployment. */
  forget(task: Class): string {
    const { name } = this.of(task);
    for (const [key, taskModule] of this.#modules) if (taskModule.name === name) this.#modules.delete(key);
    return name;
  }
}
