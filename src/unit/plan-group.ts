import { basename, resolve } from 'node:path';
import { option, type OptionsOf, readOptions } from '../common/declaration.js';
import { ConfigurationError, type Diagnostic } from '../common/diagnostic.js';
import { SpaceUnitError } from '../common/errors.js';
import { OptionError } from '../common/options.js';
import { findUnit } from '../config/find-unit.js';
import { CONFIGURATION_OPTIONS, checkStartOptions, START_OPTIONS, type StartOptions } from './options.js';
import { checkAdoptions, hasErrors, planUnit, type PlannedUnit } from './plan-unit.js';
import { conflictsAmong, inStartOrder } from './start-order.js';

export const MEMBER_OPTIONS = {
  /** Its `pu.xml` or its folder. */
  path: option.path().required(),
  ...CONFIGURATION_OPTIONS,
  dataDir: START_OPTIONS.dataDir,
  partitions: START_OPTIONS.partitions,
};

/** One of several units, with options of its own. They win over the shared ones, and `properties` are merged. */
export interface GroupMember extends OptionsOf<typeof MEMBER_OPTIONS & typeof CONFIGURATION_OPTIONS> {
  /** @internal */
  readonly replace?: StartOptions['replace'];
}

export interface PlannedMember {
  readonly path: string;
  /** That of its folder, or its path if another unit's folder is called the same. */
  readonly name: string;
  readonly options: StartOptions;
  readonly planned: PlannedUnit;
}

/**
 * Checks all the units before any starts, and puts them in stages. A stage needs only earlier ones, and has several
 * units only if they need each other. With `isWhole`, nothing but these units will run in the process.
 */
export async function planGroup(
  given: readonly (string | GroupMember)[],
  shared: StartOptions,
  { isWhole = false } = {},
): Promise<PlannedMember[][]> {
  checkSharedOptions(shared, given.length);
  const entries = given.map((one) => (typeof one === 'string' ? { path: one } : one));
  for (const entry of entries) readOptions(MEMBER_OPTIONS, entry, ['replace']);
  const group = { offers: new Set<string>() };
  const names = namesOf(entries.map(({ path }) => path));
  const members: PlannedMember[] = [];
  for (const [at, entry] of entries.entries()) {
    members.push({ ...(await planMember(entry, { ...shared, group })), name: names[at]! });
  }

  const plans = members.map(({ planned }) => planned);
  const diagnostics: Diagnostic[] = plans.flatMap((planned) => planned.diagnostics);
  // A fault in one unit may be why it seems to lack a space.
  if (!hasErrors(diagnostics)) diagnostics.push(...conflictsAmong(plans, isWhole && shared.grid === undefined));
  if (hasErrors(diagnostics)) throw new ConfigurationError(diagnostics);
  const unknown = Object.keys(shared.replace ?? {}).find((name) => !plans.some(({ registry }) => registry.find(name)));
  if (unknown !== undefined) throw new SpaceUnitError(`no unit has a bean named "${unknown}" to replace`);
  const spaceNames = plans.flatMap((planned) => planned.spaceNames);
  checkAdoptions(shared, { settings: plans[0]!.settings, spaceNames });
  for (const { links } of plans) for (const what of links.offers.keys()) group.offers.add(what);
  return inStartOrder(members);
}

function checkSharedOptions(options: StartOptions, units: number): void {
  checkStartOptions(options);
  if (units === 0) throw new SpaceUnitError('The list of units is empty');
  if (options.instance !== undefined) {
    throw new OptionError('instance', 'is for one unit: start each unit by itself to serve one partition of it');
  }
  if (options.classes) throw new OptionError('classes', 'belong to one unit: give each as { path, classes }');
}

function namesOf(paths: readonly string[]): string[] {
  const locations = paths.map(findUnit);
  const files = locations.map(({ file }) => resolve(file));
  const twice = files.findIndex((file, at) => files.indexOf(file) < at);
  if (twice !== -1) throw new SpaceUnitError(`The unit ${paths[twice]} is given twice`);
  const folders = locations.map(({ root }) => basename(root));
  return folders.map((name, at) => (folders.indexOf(name) === folders.lastIndexOf(name) ? name : paths[at]!));
}

async function planMember({ path, ...own }: GroupMember, { partitions, replace = {}, ...shared }: StartOptions) {
  const properties = { ...shared.properties, ...own.properties };
  const basic: StartOptions = { ...shared, http: undefined, ...own, properties };
  checkStartOptions(basic);
  const planned = await planUnit(path, basic);
  const replaced = Object.entries(replace).filter(([name]) => planned.registry.find(name));
  // A feeder that ran once for each partition would feed everything several times.
  const isPartitioned = partitions !== undefined && planned.spaceNames.length > 0;
  if (replaced.length === 0 && !isPartitioned) return { path, options: basic, planned };
  const options = {
    ...basic,
    partitions: own.partitions ?? (isPartitioned ? partitions : undefined),
    replace: { ...Object.fromEntries(replaced), ...own.replace },
  };
  return { path, options, planned: await planUnit(path, options) };
}
