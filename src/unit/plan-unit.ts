import { statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ConfigurationError, Diagnostics, type Diagnostic } from '../common/diagnostic.js';
import { OptionError } from '../common/options.js';
import { findUnit, type UnitLocation } from '../config/find-unit.js';
import { loadConfiguration, type Configuration, type LoadOptions } from '../config/load-configuration.js';
import { maskSecrets } from '../config/mask-secrets.js';
import { spellLike } from '../config/resources.js';
import { planWiring, type Plan } from '../kernel/plan.js';
import type { Registry } from '../kernel/registry.js';
import { replaceBeans } from '../kernel/replace.js';
import { customNamespaces } from '../namespaces/custom/load-namespaces.js';
import { spacesByName } from '../namespaces/os-core/space-proxy.js';
import { declaredTypes } from '../namespaces/os-core/space-type.js';
import { agreement } from '../namespaces/os-sla/namespace.js';
import { ServiceLevel } from '../namespaces/os-sla/service-level.js';
import { ParserContext } from '../namespaces/parser-context.js';
import type { UnitSettings } from '../namespaces/settings.js';
import { STANDARD_NAMESPACES } from '../namespaces/standard-namespaces.js';
import { type UnitLinks, unitLinks } from '../namespaces/unit-links.js';
import { settingsOf, type StartOptions } from './options.js';
import { checkAdoption } from './stranded/adopt.js';
import { adoptionsOf } from './stranded/stranded.js';

export interface PlannedUnit {
  readonly settings: UnitSettings;
  readonly sla: ServiceLevel;
  /** The names of its embedded spaces. */
  readonly spaceNames: readonly string[];
  /** The names of its `space-type` elements. */
  readonly declaredTypes: readonly string[];
  readonly links: UnitLinks;
  readonly registry: Registry;
  readonly plan: Plan;
  readonly diagnostics: Diagnostic[];
}

/** Reads and checks a unit, and creates none of its beans. Both starting and validating begin here. */
export async function planUnit(path: string, options: StartOptions, schemaOnly = false): Promise<PlannedUnit> {
  const unit = findUnit(path);
  // The SLA is in the configuration, whose placeholders depend on the SLA.
  const assumed = await planWith(unit, settingsOf(unit.root, options, new ServiceLevel()), options, schemaOnly);
  const settings = settingsOf(unit.root, options, assumed.sla);
  const isSettled = isDeepStrictEqual(settings.clusterInfo, assumed.settings.clusterInfo);
  return isSettled ? assumed : planWith(unit, settings, options, schemaOnly);
}

/** The plan of a unit that can start. Its diagnostics are warnings. */
export async function planToStart(path: string, options: StartOptions): Promise<PlannedUnit> {
  const planned = await planUnit(path, options);
  if (hasErrors(planned.diagnostics)) throw new ConfigurationError(planned.diagnostics);
  // Those of a group are checked against all its spaces.
  if (!options.group) checkAdoptions(options, planned);
  const { instanceId, numberOfInstances } = planned.settings.clusterInfo;
  if (instanceId <= numberOfInstances) return planned;
  throw new OptionError(
    'instance',
    `must be at most the number of partitions, ${numberOfInstances}, not ${instanceId}`,
  );
}

export function checkAdoptions({ adopt }: StartOptions, unit: Pick<PlannedUnit, 'settings' | 'spaceNames'>): void {
  for (const adoption of adoptionsOf(adopt)) checkAdoption(adoption, unit);
}

async function planWith(
  { file, root }: UnitLocation,
  settings: UnitSettings,
  options: StartOptions,
  schemaOnly: boolean,
): Promise<PlannedUnit> {
  const diagnostics = new Diagnostics();
  const { properties, propertiesFile, profiles } = options;
  const builtInProperties = Object.fromEntries(
    Object.entries(settings.clusterInfo).map(([name, value]) => [`clusterInfo.${name}`, String(value ?? '')]),
  );
  const custom = await customNamespaces(settings, options.namespaces ?? [], diagnostics, file);
  const schemas = custom.map(({ schema }) => schema);
  const namespaces = [...STANDARD_NAMESPACES, ...custom];
  const loadOptions = { root, properties, propertiesFile, profiles, builtInProperties, schemaOnly, schemas };
  const configuration = await loadUnit(file, loadOptions, diagnostics);

  const context = new ParserContext(configuration, namespaces, settings, diagnostics);
  if (!schemaOnly) await context.defineAll();
  // A fault in the configuration may be why a bean is missing, and is the better thing to report.
  if (options.replace && !hasErrors(diagnostics.all)) replaceBeans(context.registry, options.replace);
  const plan = planWiring(context.registry, diagnostics);
  return {
    settings,
    sla: agreement(context).sla,
    spaceNames: [...spacesByName(context).keys()],
    declaredTypes: declaredTypes(context).map(({ typeName }) => typeName),
    links: unitLinks(context),
    registry: context.registry,
    plan,
    diagnostics: inReadingOrder(diagnostics.all).map(withoutSecrets),
  };
}

export function hasErrors(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some(({ severity }) => severity === 'error');
}

/** By file and line, and each once: what a parent bean gets wrong is found again in every child. */
function inReadingOrder(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const files = [...new Set(diagnostics.map(({ file }) => file))];
  const distinct = new Map(diagnostics.map((one) => [`${one.file}:${one.line}:${one.column}:${one.message}`, one]));
  return [...distinct.values()].sort(
    (a, b) => files.indexOf(a.file) - files.indexOf(b.file) || a.line - b.line || a.column - b.column,
  );
}

/** A line of a module, or what a module threw, has not been through the XML reader's masking. */
function withoutSecrets(diagnostic: Diagnostic): Diagnostic {
  const { file, message, sourceLine } = diagnostic;
  if (file.endsWith('.xml')) return diagnostic;
  return { ...diagnostic, message: maskSecrets(message), sourceLine: sourceLine && maskSecrets(sourceLine) };
}

/** Reads a unit's file, and with it the `sla.xml` that lies beside it or in the unit's root. */
async function loadUnit(file: string, options: LoadOptions, diagnostics: Diagnostics): Promise<Configuration> {
  const configuration = await loadConfiguration(file, options, diagnostics);
  const slaFile = [dirname(resolve(file)), options.root]
    .map((folder) => join(folder, 'sla.xml'))
    .find((path) => statSync(path, { throwIfNoEntry: false }));
  const read = [file, ...configuration.elements.map(({ location }) => location.file)].map((path) => resolve(path));
  if (options.schemaOnly || slaFile === undefined || read.includes(slaFile)) return configuration;
  const { elements } = await loadConfiguration(spellLike(file, slaFile), options, diagnostics);
  return { ...configuration, elements: [...configuration.elements, ...elements] };
}
