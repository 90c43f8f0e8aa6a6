import { type Diagnostics, attempt } from '../../common/diagnostic.js';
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

/** The sources of placeholder values, in their order. */
export class UnitProperties {
  readonly #outside: PropertySource[];
  readonly #builtIn: PropertySource[];
  readonly #configurers: Configurer[] = [];

  constructor(
    private readonly options: PropertyOptions,
    private readonly diagnostics: Diagnostics,
  ) {
    const { properties, propertiesFile: file, environment = process.env, builtInProperties } = options;
    const fromFile =
      file && attempt(diagnostics, { file, line: 1, column: 1 }, () => readPropertiesFile(file, diagnostics));
    this.#outside = [fromValues(properties), fromFile || fromValues(), fromEnvironment(environment)];
    this.#builtIn = [fromValues(builtInProperties), systemProperties()];
  }

  /** The profiles that are set from outside the unit, or else the default one. */
  get profiles(): string[] {
    const [active = [], fallback = []] = ['spring.profiles.active', 'spring.profiles.default'].map((key) =>
      splitProfiles(this.#outside.map((source) => source.get(key)).find((list) => list !== undefined) ?? ''),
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
