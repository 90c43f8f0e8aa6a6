import { existsSync, readFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { groupBy, getOrAdd } from '../../common/collections.js';
import type { Class } from '../../common/decorators.js';
import { Problem } from '../../common/diagnostic.js';
import { didYouMean } from '../../common/near-miss.js';
import { importModule } from '../loader/register.js';
import { ownEntryPoint } from '../loader/running-copy.js';
import { hasUnknownName } from './convert.js';
import { withLocalTypes, type DeclaredType } from './declared-type.js';
import { pickGiven } from './given-classes.js';
import { describeLoadFailure } from './load-failure.js';
import { SHAPE_KEY } from './shape.js';
import { modulesUnder, outline, type ModuleOutline } from './unit-modules.js';

export const EXTENSIONS = ['.ts', '.js', '.mts', '.mjs', '.cjs'];

/** Build output and tests, where a class counts only if it is nowhere else. */
export const SECOND_CHOICE = /^(dist|build|out|coverage|tests?)[\\/]/;

export function isClass(value: unknown): value is Class {
  return typeof value === 'function' && value.prototype !== undefined;
}

export function isPath(name: string): boolean {
  return /^\.{0,2}[\\/]|^\.\.?$|^[a-z]:[\\/]/i.test(name);
}

/** Finds what `class="…"` names, for one unit. */
export class ClassFinder {
  /** The files that it has imported, as they were named. */
  readonly loaded = new Set<string>();
  readonly #found = new Map<string, Promise<Found>>();
  #outlines?: ModuleOutline[];
  #types?: Map<string, DeclaredType>;

  /** With `given`, those are all the classes that the unit has, and no file of it is read. */
  constructor(
    readonly root: string,
    readonly given?: readonly Class[],
  ) {}

  /** Rejects with a Problem. */
  find(name: string): Promise<Found> {
    return getOrAdd(this.#found, name, () => this.#lookUp(name));
  }

  /** Fills in what a class knows only by an imported name, if just one module of the unit declares that name. */
  spellOut(type: DeclaredType): DeclaredType {
    if (!hasUnknownName(type)) return type;
    if (!this.#types) {
      const declared = this.#allOutlines().flatMap(({ types }) => [...types]);
      const unique = [...groupBy(declared, ([name]) => name).values()].filter(({ length }) => length === 1);
      this.#types = new Map(unique.flat());
    }
    return withLocalTypes(type, this.#types);
  }

  /** Whether it is a given class that was compiled by another tool, so that nothing tells the types it declared. */
  isErased(type: unknown): boolean {
    return isClass(type) && this.given?.includes(type) === true && !Object.hasOwn(type, Symbol.for(SHAPE_KEY));
  }

  #allOutlines(): ModuleOutline[] {
    return (this.#outlines ??= this.given ? [] : modulesUnder(this.root).map(outline));
  }

  /** The places where a dotted name may be, without an extension. */
  placesOf(dottedName: string): string[] {
    return ['.', 'src'].map((base) => join(this.root, base, ...dottedName.split('.')));
  }

  /** Imports a file. Rejects with a Problem. */
  load(file: string): Promise<ModuleExports> {
    this.loaded.add(file);
    return this.#import(pathToFileURL(file).href, relative(this.root, file));
  }

  async #lookUp(name: string): Promise<Found> {
    if (this.given) return lookUpGiven(name, this.given);
    if (/^[\p{ID_Continue}$]+$/u.test(name)) return this.#bySimpleName(name);
    if (/^[\p{ID_Continue}$.]+$/u.test(name) && !/\.[mc]?[jt]s$/.test(name)) return this.#byDottedName(name);
    const [specifier = '', exportName = 'default'] = name.split(/#(?=[^#]*$)/);
    const module = await this.#bySpecifier(specifier);
    return pick(module, exportName, specifier);
  }

  async #bySpecifier(specifier: string): Promise<ModuleExports> {
    const path = resolve(this.root, specifier);
    const isFileName =
      /^[^@/]+\.[mc]?[jt]s$/.test(specifier) && !existsSync(join(this.root, 'node_modules', specifier));
    if (!isPath(specifier) && !isFileName) return this.#import(specifier, `the package "${specifier}"`);
    const stem = path.replace(/\.m?js$/, '');
    if (existsSync(path) || EXTENSIONS.some((extension) => existsSync(stem + extension))) return this.load(path);
    const files = modulesUnder(this.root).map((file) => `./${relative(this.root, file).replaceAll('\\', '/')}`);
    throw new Problem(`the file ${specifier} does not exist in the unit`, didYouMean(specifier, files));
  }

  async #byDottedName(name: string): Promise<Found> {
    // Java writes a nested class as Outer$Inner. Here it is another export of Outer's file.
    const [outer = name, ...nested] = name.split(/(?<=\w)\$/);
    const file = this.placesOf(outer)
      .flatMap((place) => EXTENSIONS.map((extension) => place + extension))
      .find((candidate) => existsSync(candidate));
    if (file === undefined) {
      const known = modulesUnder(this.root).map((module) => this.dottedNameOf(module));
      const expected = `Write it in ${outer.replaceAll('.', '/')}.ts or .js, under the unit's root or its src folder.`;
      const sameLength = known.filter((other) => other.split('.').length === outer.split('.').length);
      throw new Problem(`class "${name}" was not found`, didYouMean(outer, sameLength) ?? expected);
    }
    const module = await this.load(file);
    const simpleName = nested.at(-1) ?? outer.slice(outer.lastIndexOf('.') + 1);
    const byDefault = module[simpleName] === undefined && nested.length === 0 && isClass(module.default);
    return pick(module, byDefault ? 'default' : simpleName, relative(this.root, file));
  }

  /** `com.mycompany.Expired` for com/mycompany/Expired.ts. */
  dottedNameOf(file: string): string {
    return relative(this.root, file)
      .replace(/^src[\\/]|\.\w+$/g, '')
      .replace(/[\\/]/g, '.');
  }

  async #bySimpleName(name: string): Promise<Found> {
    const outlines = this.#allOutlines();
    const exporting = outlines.filter(({ exports }) => exports.includes(name));
    const preferred = exporting.filter(({ file }) => !SECOND_CHOICE.test(relative(this.root, file)));

    // A module that only passes a class on gives the same value, and so is not ambiguous.
    const found = new Map<unknown, Found & { file: string }>();
    for (const { file } of preferred.length > 0 ? preferred : exporting) {
      const module = await this.load(file);
      const value = exportOf(module, name) ?? module.default;
      if (value !== undefined && !found.has(value))
        found.set(value, { value, module, file: relative(this.root, file) });
    }
    const [first, second] = found.values();
    if (first && !second) return first;
    if (first) {
      const files = [...found.values()].map(({ file }) => file).join(', ');
      throw new Problem(
        `class "${name}" is ambiguous: it is exported by ${files}`,
        `Name the file, as in "./${first.file}#${name}".`,
      );
    }

    // A module that does not parse may be the one. Loading it gives the syntax error.
    const malformed = outlines.filter((module) => module.malformed && readFileSync(module.file, 'utf8').includes(name));
    for (const { file } of malformed) await this.load(file);
    const unexported = outlines.find(({ classes }) => classes.some((declared) => declared.name === name));
    const exported = outlines.flatMap(({ exports }) => exports);
    const suggestion = unexported
      ? `Export it from ${relative(this.root, unexported.file)}.`
      : didYouMean(name, exported);
    throw new Problem(`class "${name}" was not found: no module of the unit exports it`, suggestion);
  }

  async #import(specifier: string, shown: string): Promise<ModuleExports> {
    try {
      return await importModule(specifier, this.root);
    } catch (cause) {
      const { message, location } = describeLoadFailure(cause, specifier, this.root);
      throw new Problem(`${shown} cannot be loaded: ${message}`, undefined, location);
    }
  }
}

export type ModuleExports = Readonly<Record<string, unknown>>;

/** An export, and the module that has it. */
export interface Found {
  readonly value: unknown;
  readonly module: ModuleExports;
}

async function lookUpGiven(name: string, given: readonly Class[]): Promise<Found> {
  const [specifier = '', exportName = 'default'] = name.split('#');
  const own = ownEntryPoint(specifier);
  return own
    ? pick((await import(own)) as ModuleExports, exportName, specifier)
    : { value: pickGiven(name, given), module: {} };
}

/** CommonJS may show its exports only as members of the default one. */
function exportOf(module: ModuleExports, name: string): unknown {
  const fallback = Object(module.default) as ModuleExports;
  return module[name] ?? (Object.hasOwn(fallback, name) ? fallback[name] : undefined);
}

export function pick(module: ModuleExports, name: string, shown: string): Found {
  const value = exportOf(module, name);
  if (value !== undefined) return { value, module };
  const names = Object.keys(module).filter((key) => module[key] !== undefined);
  const listed = names.length > 0 ? `It exports ${names.slice(0, 10).join(', ')}.` : undefined;
  const missing = name === 'default' ? 'default export' : `export named "${name}"`;
  throw new Problem(`${shown} has no ${missing}`, didYouMean(name, names) ?? listed);
}
