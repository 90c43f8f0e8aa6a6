import type { Diagnostics, SourceLocation } from '../common/diagnostic.js';
import type { XmlElement } from './element.js';

/** The XSD of a namespace that a user adds. */
export interface SchemaFile {
  readonly namespace: string;
  readonly file: string;
}

export interface LoadOptions {
  /** Where `classpath:` locations start. */
  readonly root: string;
  /** Placeholder values that win over all others. */
  readonly properties?: Readonly<Record<string, string | number | boolean>>;
  /** A .properties file, relative to the working folder, that is asked next. */
  readonly propertiesFile?: string;
  /** Asked after that file, and before the unit's own properties. `process.env` by default. */
  readonly environment?: Readonly<Record<string, string | undefined>>;
  /** Asked last, such as `clusterInfo.instanceId`. */
  readonly builtInProperties?: Readonly<Record<string, string | number | boolean>>;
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
   * An element that lacks a required attribute or child is reported and kept.
   */
  readonly elements: readonly XmlElement[];
  /** Resolves every `${…}` in a text. Reports at `at` and returns `undefined` if it cannot. */
  resolvePlaceholders(text: string, at: SourceLocation): string | undefined;
  /** Reads a comma-separated list of .properties locations, later ones winning. Reports at `at` what it cannot read. */
  readProperties(locations: string, at: SourceLocation, options?: { ignoreMissing?: boolean }): Map<string, string>;
}

/** Reads a configuration file. Every problem goes to `diagnostics`, and what is usable is returned. */
export async function loadConfiguration(
  file: string,
  _options: LoadOptions,
  diagnostics: Diagnostics,
): Promise<Configuration> {
  diagnostics.error({ file, line: 1, column: 1 }, 'configuration files cannot be read yet');
  return { elements: [], resolvePlaceholders: (text) => text, readProperties: () => new Map() };
}
