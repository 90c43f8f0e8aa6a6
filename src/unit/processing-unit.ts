import type { Class } from '../common/decorators.js';
import { ConfigurationError, formatDiagnostic } from '../common/diagnostic.js';
import { messageOf, SpaceUnitError } from '../common/errors.js';
import { Container } from '../kernel/container.js';
import { nameOf, type BeanDefinition } from '../kernel/definition.js';
import { kindOf } from '../kernel/kinds.js';
import { listNames } from '../kernel/linker.js';
import type { Made } from '../kernel/make-bean.js';
import { didYouMean, type Registry } from '../kernel/registry.js';
import type { StartOptions } from './options.js';
import { planUnit } from './plan-unit.js';

/** A running unit: the beans of one `pu.xml`. */
export class ProcessingUnit implements AsyncDisposable {
  readonly #registry: Registry;
  readonly #container: Container;
  #stopping?: Promise<void>;

  /**
   * Checks, wires and starts the unit at a `pu.xml` or in a folder. If that fails, whatever had started is stopped
   * again, and the error is a ConfigurationError that points at the cause.
   */
  static async start(path: string, options: StartOptions = {}): Promise<ProcessingUnit> {
    const { settings, registry, plan, diagnostics } = await planUnit(path, options);
    if (diagnostics.some(({ severity }) => severity === 'error')) throw new ConfigurationError(diagnostics);
    for (const warning of diagnostics) settings.logger.warn({}, formatDiagnostic(warning));

    const container = new Container(plan);
    try {
      await container.start(registry.definitions);
    } catch (error) {
      await container.stop().catch((second: unknown) => settings.logger.error({}, messageOf(second)));
      throw error;
    }
    return new ProcessingUnit(registry, container);
  }

  private constructor(registry: unknown, container: unknown) {
    this.#registry = registry as Registry;
    this.#container = container as Container;
  }

  /** The bean of that name, or the one bean of that class. */
  getBean<Bean = unknown>(wanted: string | Class<Bean & object>): Bean {
    const definition = this.#find(wanted);
    const made = this.#get(definition);
    if (!(made instanceof Promise)) return made.bean as Bean;
    throw new SpaceUnitError(`bean "${nameOf(definition)}" is made asynchronously: await getBeanAsync() for it`);
  }

  /** Like `getBean`, for a lazy or prototype bean whose factory or init method is asynchronous. */
  async getBeanAsync<Bean = unknown>(wanted: string | Class<Bean & object>): Promise<Bean> {
    return (await this.#get(this.#find(wanted))).bean as Bean;
  }

  /** @internal The singletons of a class that exist, inner ones included, in the order they were made. */
  beansOf<Bean extends object>(type: Class<Bean>): { name: string; bean: Bean }[] {
    return this.#container.live.singletons
      .filter(({ instance }) => instance instanceof type)
      .map(({ definition, instance }) => ({ name: nameOf(definition), bean: instance as Bean }));
  }

  /** Resolves when no container has matching work left. */
  async idle(): Promise<void> {
    await (this.#stopping ? this.#stopping.catch(() => undefined) : this.#container.live.idle());
  }

  /** Ends the work in progress, then destroys the beans in the reverse of the order they were made. */
  stop(): Promise<void> {
    return (this.#stopping ??= this.#container.stop());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  #get(definition: BeanDefinition): Made | Promise<Made> {
    if (this.#stopping && !this.#container.isMade(definition)) {
      throw new SpaceUnitError(`bean "${nameOf(definition)}" cannot be made: the unit is stopped`);
    }
    return this.#container.get(definition);
  }

  #find(wanted: string | Class): BeanDefinition {
    if (typeof wanted !== 'string') return this.#ofClass(wanted);
    const definition = this.#registry.find(wanted);
    if (definition?.state === 'abstract')
      throw new SpaceUnitError(`bean "${wanted}" is abstract: it can only be a parent`);
    if (definition) return definition;
    const suggestion = didYouMean(wanted, this.#registry.names());
    throw new SpaceUnitError(`there is no bean named "${wanted}"${suggestion ? `. ${suggestion}` : ''}`);
  }

  #ofClass(type: Class): BeanDefinition {
    const all = this.#registry.candidates(kindOf(type));
    const [only] = [all, all.filter(({ primary }) => primary)].find(({ length }) => length === 1) ?? [];
    if (only) return only;
    const problem = all.length === 0 ? 'there is no bean' : 'there are several beans';
    throw new SpaceUnitError(`${problem} of class ${type.name}${all.length === 0 ? '' : `: ${listNames(all)}`}`);
  }
}
