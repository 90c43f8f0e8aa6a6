import type { Diagnostics, SourceLocation } from '../common/diagnostic.js';
import { NAMESPACES, type XmlElement, attributeValue } from './element.js';
import { gather } from './gather.js';
import { Placeholders } from './placeholders/placeholders.js';
import { readPropertiesAt } from './placeholders/properties-files.js';
import { isConfigurer } from './placeholders/read-configurer.js';
import { type DeploymentProperty, type PropertyOptions, UnitProperties } from './placeholders/unit-properties.js';
import { checkContent, normalize } from './schema/check-content.js';
import { NameCheck } from './schema/check-names.js';
import { loadSchemas, type SchemaFile, type Schemas } from './schema/schemas.js';
import type { ElementNode } from './xml/node.js';

export interface LoadOptions extends PropertyOptions {
  /** The active profiles. By default, those that the property `spring.profiles.active` lists. */
  readonly profiles?: readonly string[];
  readonly schemas?: readonly SchemaFile[];
  /** Checks this one file against the schemas, and neither follows imports nor resolves placeholders. */
  readonly schemaOnly?: boolean;
}

export interface Configuration {
  /**
   * The top-level elements in order, with imports and nested `<beans>` flattened. Left out are inactive profiles,
   * placeholder configurers, top-level `<description>`, and whatever was reported as unknown or out of place.
   * A misspelt name is reported and replaced by the one meant; such an attribute is marked `invalid`.
   * An element that lacks a required attribute or child is reported and kept.
   */
  readonly elements: readonly XmlElement[];
  /** The properties of `pu.properties`, and those that the unit is started with. */
  readonly deploymentProperties: ReadonlyMap<string, DeploymentProperty>;
  /** Resolves every `${…}` in a text. Reports at `at` and returns `undefined` if it cannot. */
  resolvePlaceholders(text: string, at: SourceLocation): string | undefined;
  /** Reads a comma-separated list of .properties locations, later ones winning. Reports at `at` what it cannot read. */
  readProperties(locations: string, at: SourceLocation, options?: { ignoreMissing?: boolean }): Map<string, string>;
}

/** Reads a configuration file. Every problem goes to `diagnostics`, and what is usable is returned. */
export async function loadConfiguration(
  file: string,
  options: LoadOptions,
  diagnostics: Diagnostics,
): Promise<Configuration> {
  const schemas = await loadSchemas(options.schemas).catch((error: unknown) => {
    diagnostics.report(error, { file, line: 1, column: 1 });
    return loadSchemas();
  });
  try {
    return load(file, options, schemas, diagnostics);
  } finally {
    schemas.dispose();
  }
}

function load(file: string, options: LoadOptions, schemas: Schemas, diagnostics: Diagnostics): Configuration {
  const properties = options.schemaOnly ? undefined : new UnitProperties(file, options, diagnostics);
  const names = new NameCheck(schemas.vocabulary, diagnostics);
  const check = (elements: ElementNode[]): ElementNode[] =>
    checkContent(elements, schemas, names.declarations, diagnostics);

  const profiles = options.profiles?.length ? options.profiles : properties?.profiles;
  const unit = properties && profiles && { placeholders: properties.placeholders(), profiles };
  const { active, inactive } = gather(file, { libxml: schemas.libxml, names, diagnostics, root: options.root, unit });

  const consumed = properties?.readConfigurers(active) ?? new Set();
  // These keep their placeholders: a value is needed only where it is used.
  check([...consumed, ...inactive]);

  const placeholders = properties?.placeholders() ?? new Placeholders(diagnostics);
  const resolved = active.filter((element) => !consumed.has(element));
  for (const element of resolved) placeholders.resolveElement(element);
  const elements = check(resolved);
  for (const element of elements) normalize(element, names.declarations);
  dropDependencies(elements, consumed);
  return {
    elements: elements.filter(isDefinition),
    deploymentProperties: properties?.deployment ?? new Map(),
    resolvePlaceholders: (text, at) => placeholders.resolve(text, at),
    readProperties: (locations, at, how) =>
      readPropertiesAt(locations, at, { ...how, root: options.root, diagnostics }),
  };
}

function isDefinition(element: ElementNode): boolean {
  if (isConfigurer(element)) return false;
  return element.namespace !== NAMESPACES.beans || element.name === 'bean' || element.name === 'alias';
}

/** Configurers run before any bean is made, so a `depends-on` that names one is already met. */
function dropDependencies(elements: readonly ElementNode[], configurers: ReadonlySet<ElementNode>): void {
  const ids = new Set([...configurers].map((configurer) => attributeValue(configurer, 'id')));
  for (const { attributes } of elements) {
    const dependsOn = attributes.find(({ tag }) => tag === 'depends-on');
    if (dependsOn) dependsOn.value = dependsOn.value.replace(/[^\s,;]+/g, (name) => (ids.has(name) ? '' : name));
  }
}
