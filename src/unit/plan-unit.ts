import { Diagnostics, type Diagnostic } from '../common/diagnostic.js';
import { findUnit } from '../config/find-unit.js';
import { loadConfiguration } from '../config/load-configuration.js';
import { maskSecrets } from '../config/mask-secrets.js';
import { planWiring, type Plan } from '../kernel/plan.js';
import type { Registry } from '../kernel/registry.js';
import { customNamespaces } from '../namespaces/custom/load-namespaces.js';
import { ParserContext } from '../namespaces/parser-context.js';
import type { UnitSettings } from '../namespaces/settings.js';
import { STANDARD_NAMESPACES } from '../namespaces/standard-namespaces.js';
import { settingsOf, type StartOptions } from './options.js';

export interface PlannedUnit {
  readonly settings: UnitSettings;
  readonly registry: Registry;
  readonly plan: Plan;
  readonly diagnostics: Diagnostic[];
}

/** Reads and checks a unit, and creates none of its beans. Both starting and validating begin here. */
export async function planUnit(path: string, options: StartOptions, schemaOnly = false): Promise<PlannedUnit> {
  const { file, root } = findUnit(path);
  const settings = settingsOf(root, options);
  const diagnostics = new Diagnostics();
  const { properties, propertiesFile, profiles } = options;
  const builtInProperties = Object.fromEntries(
    Object.entries(settings.clusterInfo).map(([name, value]) => [`clusterInfo.${name}`, String(value ?? '')]),
  );
  const custom = await customNamespaces(root, options.namespaces ?? [], diagnostics, file);
  const schemas = custom.map(({ schema }) => schema);
  const namespaces = [...STANDARD_NAMESPACES, ...custom];
  const loadOptions = { root, properties, propertiesFile, profiles, builtInProperties, schemaOnly, schemas };
  const configuration = await loadConfiguration(file, loadOptions, diagnostics);

  const context = new ParserContext(configuration, namespaces, settings, diagnostics);
  if (!schemaOnly) await context.defineAll();
  const plan = planWiring(context.registry, diagnostics);
  return {
    settings,
    registry: context.registry,
    plan,
    diagnostics: inReadingOrder(diagnostics.all).map(withoutSecrets),
  };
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
