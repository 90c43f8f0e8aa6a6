import { realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type Diagnostics, attempt, Problem } from '../common/diagnostic.js';
import { isElement, NAMESPACES } from './element.js';
import { LIMITS } from './limits.js';
import type { Placeholders } from './placeholders/placeholders.js';
import { splitProfiles } from './placeholders/unit-properties.js';
import { findResources, missingResource, spellLike } from './resources.js';
import type { NameCheck } from './schema/check-names.js';
import type { Libxml } from './xml/libxml.js';
import type { ElementNode } from './xml/node.js';
import { readXml } from './xml/read-xml.js';

interface GatherContext {
  readonly libxml: typeof Libxml;
  readonly names: NameCheck;
  readonly diagnostics: Diagnostics;
  readonly root: string;
  /** Left out when only the schemas are checked: then every profile counts, and no import is followed. */
  readonly unit?: { readonly placeholders: Placeholders; readonly profiles: readonly string[] };
}

interface Gathered {
  /** The top-level elements that apply, in order. Each `<beans>` is among them, emptied, as is each `<import>`. */
  readonly active: ElementNode[];
  /** Those of other profiles. */
  readonly inactive: ElementNode[];
}

/** Reads a file and those that it imports into one flat list. */
export function gather(mainFile: string, { libxml, names, diagnostics, root, unit }: GatherContext): Gathered {
  const gathered: Gathered = { active: [], inactive: [] };
  const seen = new Set<string>();
  /** The files being read, outermost first: each real path with its spelling. */
  const open = new Map<string, string>();

  function readFile(file: string): void {
    const tree = readXml(libxml, file);
    const identity = realpathSync(file);
    seen.add(identity);
    open.set(identity, file);
    if (names.checkFile(tree)) flatten(tree, true);
    open.delete(identity);
  }

  function flatten(beans: ElementNode, outerApplies: boolean): void {
    const applies = outerApplies && profileApplies(beans);
    const into = applies ? gathered.active : gathered.inactive;
    into.push(beans);
    for (const element of beans.children.splice(0)) {
      element.parent = beans;
      if (isElement(element, NAMESPACES.beans, 'beans')) flatten(element, applies);
      else into.push(element);
      if (applies && isElement(element, NAMESPACES.beans, 'import')) followImport(element);
    }
  }

  function profileApplies(beans: ElementNode): boolean {
    const profile = beans.attributes.find(({ name }) => name === 'profile');
    if (!unit || !profile) return true;
    const list = unit.placeholders.resolveAttribute(profile);
    return (
      list !== undefined && attempt(diagnostics, profile.location, () => matchesProfiles(list, unit.profiles)) === true
    );
  }

  function followImport({ attributes: [resource] }: ElementNode): void {
    const location = resource && unit?.placeholders.resolveAttribute(resource);
    if (!resource || !location?.trim()) return;
    const at = resource.location;
    const found = attempt(diagnostics, at, () => {
      const resources = findResources(location, { base: dirname(resolve(at.file)), root });
      if (resources.files.length === 0 && !resources.optional) throw missingResource(resources, mainFile);
      return resources;
    });
    if (found?.files.length === 0) diagnostics.warning(at, `no file matches ${spellLike(mainFile, found.path)}`);
    for (const path of found?.files ?? []) {
      attempt(diagnostics, at, () => importFile(spellLike(mainFile, path), path !== found?.path));
    }
  }

  function importFile(file: string, byPattern: boolean): void {
    const identity = realpathSync(file);
    if (open.has(identity) && !byPattern) {
      const cycle = [...open.values()].slice([...open.keys()].indexOf(identity));
      throw new Problem(`the imports form a cycle: ${[...cycle, file].join(' -> ')}`, 'Remove one of them.');
    }
    if (open.size > LIMITS.importDepth) {
      throw new Problem(`imports are nested deeper than the limit of ${LIMITS.importDepth}`);
    }
    if (!seen.has(identity)) readFile(file);
  }

  attempt(diagnostics, { file: mainFile, line: 1, column: 1 }, () => readFile(mainFile));
  return gathered;
}

/** Whether `<beans profile="…">` applies: one of its names is active, or one of its `!names` is not. */
function matchesProfiles(profile: string, active: readonly string[]): boolean {
  if (/[&|()]/.test(profile)) {
    throw new Problem(
      'profile expressions are not supported',
      'List names with commas for "or", and nest one <beans> in another for "and".',
    );
  }
  const names = splitProfiles(profile);
  const holds = (name: string): boolean =>
    name.startsWith('!') ? !active.includes(name.slice(1)) : active.includes(name);
  return names.length === 0 || names.some(holds);
}
