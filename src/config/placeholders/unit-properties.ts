import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Diagnostics, type SourceLocation, attempt } from '../../common/diagnostic.js';
import { spellLike } from '../resources.js';
import type { ElementNode } from '../xml/node.js';
import { EXPRESSION_REFUSED, holdsExpression, Placeholders } from './placeholders.js';
import { readPropertiesFile } from './properties-files.js';
import { isConfigurer, type Configurer, readConfigurer } from './read-configurer.js';
import { fromEnvironment, fromValues, type PropertySource, type PropertyValues, systemProperties } from './sources.js';

export interface PropertyOptions {
  /** Where `classpath:` locations start. */
  readonly root: string;
  /** Placeholder values that win over all others. */
  readonly properties?: PropertyValues;
  /** A .properties file, relative to the working folder, that is asked next. */
  readonly propertiesFile?: string;
  /** Asked after that file, and before the unit's own properties. `process.env` by default. */
  readonly environment?: Readonly<Record<string, string | undefined>>;
  /** Asked last, such as `clusterInfo.instanceId`. */
  readonly builtInProperties?: PropertyValues;
}

/** Where GigaSpaces looks without being told to. The first wins. */
const OWN_FILES = ['pu.properties', join('META-INF', 'spring', 'pu.properties')];

export interface DeploymentProperty {
  readonly value: string;
  /** The start of the file that sets it, or else of the unit's configuration. */
  readonly location: SourceLocation;
}

/** The sources of placeholder values, in their order. */
export class UnitProperties {
  /** What `properties`, `propertiesFile` and `pu.properties` set, each with the value that wins. */
  readonly deployment = new Map<string, DeploymentProperty>();
  readonly #outside: PropertySource[];
  readonly #builtIn: PropertySource[];
  readonly #configurers: Configurer[] = [];

  constructor(
    mainFile: string,
    private readonly options: PropertyOptions,
    private readonly diagnostics: Diagnostics,
  ) {
    const { properties, propertiesFile: file, environment = process.env, builtInProperties } = options;
    const source = (path: string, read = () => readPropertiesFile(path, diagnostics)) => {
      const location = { file: path, line: 1, column: 1 };
      return { location, values: attempt(diagnostics, location, read) ?? fromValues() };
    };
    const given = [source(mainFile, () => fromValues(properties)), ...(file ? [source(file)] : [])];
    const own = OWN_FILES.map((name) => join(options.root, name))
      .filter((path) => existsSync(path))
      .map((path) => source(spellLike(mainFile, path)));
    this.#outside = [
      ...given.map(({ values }) => values),
      fromEnvironment(environment),
      ...own.map(({ values }) => values),
    ];
    for (const { location, values } of [...given, ...own].toReversed()) {
      for (const key of values.keys()) this.deployment.set(key, { value: this.#deployed(key)!, location });
    }
    this.#builtIn = [fromValues(builtInProperties), systemProperties()];
  }

  /** The profiles that the unit is deployed with, or else the default one. */
  get profiles(): string[] {
    const [active = [], fallback = []] = ['spring.profiles.active', 'spring.profiles.default'].map((key) =>
      splitProfiles(this.#deployed(key) ?? ''),
    );
    return [active, fallback].find((profiles) => profiles.length > 0) ?? ['default'];
  }

  /** Resolves with the sources known so far. */
  placeholders(): Placeholders {
    const own = this.#configurers.toSorted((a, b) => a.order - b.order);
    const sources = [...this.#outside, ...own.map(({ values }) => values), ...this.#builtIn];
    return new Placeholders(this.diagnostics, sources, own.length > 0 && own.every(({ ignoresUnset }) => ignoresUnset));
  }

  /**
   * Adds the values of the unit's configurers, whose settings may use the values of those before them. Returns the
   * elements that have done their job with that.
   */
  readConfigurers(elements: readonly ElementNode[]): Set<ElementNode> {
    const { diagnostics, options } = this;
    const configurers = elements.filter(isConfigurer);
    const consumed = new Set(configurers);
    for (const element of configurers) {
      const context = { elements, placeholders: this.placeholders(), root: options.root, diagnostics, consumed };
      this.#configurers.push(readConfigurer(element, context));
    }
    for (const element of consumed) this.#refuseExpressions(element);
    return consumed;
  }

  #deployed(key: string): string | undefined {
    return this.#outside.map((source) => source.get(key)).find((value) => value !== undefined);
  }

  /** Left in a value, an expression would reach a bean as plain text. */
  #refuseExpressions({ name, text, textLocation, attributes, children }: ElementNode): void {
    if (name === 'description') return;
    if (textLocation && holdsExpression(text)) this.diagnostics.error(textLocation, ...EXPRESSION_REFUSED);
    for (const { value, location } of attributes) {
      if (holdsExpression(value)) this.diagnostics.error(location, ...EXPRESSION_REFUSED);
    }
    for (const child of children) this.#refuseExpressions(child);
  }
}

export function splitProfiles(list: string): string[] {
  return list.split(/[\s,;]+/).filter(Boolean);
}
