import type { Class } from '../common/decorators.js';
import type { Diagnostics, SourceLocation } from '../common/diagnostic.js';
import { didYouMean } from '../common/near-miss.js';
import { attributeOf, type XmlElement, attributeValue } from '../config/element.js';
import type { Configuration } from '../config/load-configuration.js';
import { ClassFinder, isClass } from '../kernel/classes/class-finder.js';
import { methodNames } from '../kernel/classes/members.js';
import { brokenDefinition, type BeanDefinition } from '../kernel/definition.js';
import { Registry } from '../kernel/registry.js';
import { BuiltInOptions } from './built-in-options.js';
import type { BuiltIn } from './built-in.js';
import { unsupportedElement, type Namespace } from './namespace.js';
import type { UnitSettings } from './settings.js';

type Hook<Args extends unknown[]> = (...args: Args) => unknown;

/** What the namespaces share while they read one unit. */
export class ParserContext {
  readonly registry: Registry;
  readonly classes: ClassFinder;
  readonly builtIns: readonly BuiltIn[];
  readonly #features = new Set<string>();
  readonly #ignored = new Set<string>();
  readonly #early: Hook<[]>[] = [];
  readonly #afterDefinitions: Hook<[]>[] = [];
  readonly #beforeLinking: Hook<[]>[] = [];
  readonly #eachBean: Hook<[BeanDefinition, Class]>[] = [];

  constructor(
    readonly configuration: Configuration,
    readonly namespaces: readonly Namespace[],
    readonly settings: UnitSettings,
    readonly diagnostics: Diagnostics,
  ) {
    this.registry = new Registry(diagnostics);
    this.classes = new ClassFinder(settings.root, settings.classes);
    this.builtIns = namespaces.flatMap(({ elements, builtIns = [] }) => [
      ...Object.values(elements).filter((parser) => typeof parser !== 'function'),
      ...builtIns,
    ]);
  }

  /** Fills the registry from the configuration. */
  async defineAll(): Promise<void> {
    for (const namespace of this.namespaces) namespace.prepare?.(this);
    for (const element of this.configuration.elements) {
      const errors = this.diagnostics.all.length;
      const definition = await this.parse(element);
      const isReported = this.diagnostics.all.length > errors && attributeOf(element, 'id') !== undefined;
      const kept = definition ?? (isReported ? named(brokenDefinition(element.location), element) : undefined);
      if (kept) this.registry.add(kept);
    }
    for (const hook of this.#early) await hook();
    for (const hook of this.#afterDefinitions) await hook();
    for (const definition of this.registry.withInnerBeans()) {
      if (definition.type) for (const hook of this.#eachBean) await hook(definition, definition.type);
    }
    for (const hook of this.#beforeLinking) hook();
  }

  /** Reads an element of any namespace. The definition is not registered, so it can serve as an inner bean. */
  async parse(element: XmlElement): Promise<BeanDefinition | undefined> {
    const { elements = {} } = this.namespaces.find(({ uri }) => uri === element.namespace) ?? {};
    const parser = Object.hasOwn(elements, element.name) ? elements[element.name]! : unsupportedElement;
    const definition = await (typeof parser === 'function'
      ? parser(element, this)
      : this.#readBuiltIn(element, parser));
    return definition ? named(definition, element) : undefined;
  }

  /** Runs once every element is read and every scanned class is registered. It may add definitions and hooks.
   * An `early` hook completes a definition, and so runs before those that look at definitions. */
  afterDefinitions(hook: Hook<[]>, { early = false } = {}): void {
    (early ? this.#early : this.#afterDefinitions).push(hook);
  }

  /** Runs when no more definitions can be added. */
  beforeLinking(hook: () => void): void {
    this.#beforeLinking.push(hook);
  }

  /** Runs after those hooks, for each definition whose class is known: inner ones too, and those that a hook adds. */
  eachBean(hook: Hook<[definition: BeanDefinition, type: Class]>): void {
    this.#eachBean.push(hook);
  }

  /** Records a switch such as `annotation-config`. */
  enable(feature: string): void {
    this.#features.add(feature);
  }

  isEnabled(feature: string): boolean {
    return this.#features.has(feature);
  }

  /** For a valid setting that changes nothing here. Warns once for each `what`, however often it is set. */
  ignored(at: SourceLocation, what: string, reason = 'it only tunes a JVM or its discovery'): void {
    if (!this.#ignored.has(what)) this.diagnostics.warning(at, `${what} has no effect: ${reason}`);
    this.#ignored.add(what);
  }

  /** For a valid setting without which the unit would behave otherwise than its author meant. Stops the start. */
  unsupported(at: SourceLocation, what: string, suggestion = 'Remove it if the unit can do without it.'): void {
    this.diagnostics.error(at, `${what} is not supported`, suggestion);
  }

  noSuchMethod(at: SourceLocation, type: Class, method: string): void {
    this.diagnostics.error(at, `${type.name} has no method ${method}()`, didYouMean(method, methodNames(type)));
  }

  /** Loads what `class="…"` names, or reports why not. */
  async findClass(name: string, at: SourceLocation): Promise<Class | undefined> {
    const found = await this.reporting(this.classes.find(name), at);
    if (isClass(found?.value)) return found.value;
    if (found) this.diagnostics.error(at, `"${name}" is not a class`);
    return undefined;
  }

  /** Turns a failed look-up of `classes` into a diagnostic. */
  reporting<Result>(lookUp: Promise<Result>, at: SourceLocation): Promise<Result | undefined> {
    return lookUp.catch((error: unknown) => this.diagnostics.report(error, at));
  }

  async #readBuiltIn(element: XmlElement, builtIn: BuiltIn): Promise<BeanDefinition> {
    const options = new BuiltInOptions(builtIn, `<${element.tag}>`, element.location, this);
    options.id = attributeValue(element, 'id');
    options.readAttributes(element);
    for (const child of element.children) {
      const parser = builtIn.children?.[child.name];
      if (typeof parser === 'string') await options.readHolder(parser, child);
      else if (parser) await parser(child, options);
      else if (child.name !== 'description') unsupportedElement(child, this);
    }
    return options.define();
  }
}

function named(definition: BeanDefinition, element: XmlElement): BeanDefinition {
  const id = attributeValue(element, 'id');
  if (id && definition.names.length === 0) definition.names.push(id);
  return definition;
}
