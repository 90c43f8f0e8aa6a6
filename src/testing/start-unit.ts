import { fileURLToPath } from 'node:url';
import type { StartOptions } from '../unit/options.js';
import type { GroupMember } from '../unit/plan-group.js';
import { ProcessingUnit } from '../unit/processing-unit.js';
import type { UnitGroup } from '../unit/unit-group.js';

export interface TestOptions extends StartOptions {
  /** Objects to use in place of beans, by bean name. The originals are checked, but never made. */
  readonly replace?: Readonly<Record<string, unknown>>;
}

/** One of several units, with options of its own. */
export interface TestMember extends Omit<GroupMember, 'path' | 'replace'>, Pick<TestOptions, 'replace'> {
  readonly path: string | URL;
}

/**
 * Starts the unit at a `pu.xml` or in a folder as `ProcessingUnit.start` does, with some of its beans replaced. Its
 * spaces are in memory, unless it is given a `dataDir` or a `grid`, and its stop does not wait for a failing handler.
 */
export function startUnit(path: string | URL, options?: TestOptions): Promise<ProcessingUnit>;
/** Starts several units together. A bean is replaced in each unit that has one of that name. */
export function startUnit(units: readonly (string | URL | TestMember)[], options?: TestOptions): Promise<UnitGroup>;
export function startUnit(units: string | URL | readonly (string | URL | TestMember)[], options: TestOptions = {}) {
  const { dataDir = false } = options;
  const settings = { waitsForRetries: false, ...options, dataDir };
  if (isPath(units)) return ProcessingUnit.start(pathOf(units), settings);
  const members = units.map((one) => (isPath(one) ? pathOf(one) : { ...one, path: pathOf(one.path) }));
  return ProcessingUnit.start(members, settings);
}

function isPath(given: unknown): given is string | URL {
  return typeof given === 'string' || given instanceof URL;
}

function pathOf(path: string | URL): string {
  return path instanceof URL ? fileURLToPath(path) : path;
}
