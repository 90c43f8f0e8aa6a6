import type { Class } from '../common/decorators.js';
import { formatDiagnostic } from '../common/diagnostic.js';
import { messageOf, SpaceUnitError } from '../common/errors.js';
import { didYouMean } from '../common/near-miss.js';
import { checkOptionNames } from '../common/options.js';
import { Container } from '../kernel/container.js';
import { nameOf, type BeanDefinition } from '../kernel/definition.js';
import { kindOf } from '../kernel/kinds.js';
import { listNames } from '../kernel/linker.js';
import type { WorkingBean } from '../kernel/live-beans.js';
import type { Made } from '../kernel/make-bean.js';
import { type Plan, prerequisites } from '../kernel/plan.js';
import type { Registry } from '../kernel/registry.js';
import { clusteredView } from '../namespaces/os-core/giga-space.js';
import type { ClusterInfo } from '../namespaces/settings.js';
import { GigaSpace } from '../space/giga-space.js';
import { makeDefaultDataFolder } from './data-folder.js';
import { START_OPTIONS, type StartOptions } from './options.js';
import { planToStart, type PlannedUnit } from './plan-unit.js';

/** A running unit: the beans of one `pu.xml`, once for each partition that this process serves. */
export class ProcessingUnit implements AsyncDisposable {
  /** The unit of each partition that this one serves, in order. With one partition, that is this unit itself. */
  readonly instances: readonly ProcessingUnit[];
  /** @internal */
  readonly clusterInfo: ClusterInfo;

  readonly #registry: Registry;
  readonly #plan: Plan;
  readonly #container: Container;
  #stopping?: Promise<void>;

  /**
   * Checks, wires and starts the unit at a `pu.xml` or in a folder. If that fails, whatever had started is stopped
   * again, and the error is a ConfigurationError that points at the cause.
   */
  static async start(path: string, options: StartOptions = {}): Promise<ProcessingUnit> {
    const first = await planToStart(path, checkOptionNames(options, START_OPTIONS));
    const { logger, grid, clusterInfo, dataDir, hasDefaultDataDir } = first.settings;
    for (const warning of first.diagnostics) logger.warn({}, formatDiagnostic(warning));
    const { numberOfInstances, numberOfBackups } = first.sla;
    if (grid === undefined && options.partitions === undefined && numberOfInstances + numberOfBackups > 1) {
      const asked = `number-of-instances="${numberOfInstances}" and number-of-backups="${numberOfBackups}"`;
      logger.warn({}, `The SLA has ${asked}. Without a grid, the unit runs as one partition, with no backup.`);
    }

    const plans = [first];
    while (options.instance === undefined && plans.length < clusterInfo.numberOfInstances) {
      plans.push(await planToStart(path, { ...options, instance: plans.length + 1 }));
    }
    if (hasDefaultDataDir && first.spaceNames.length > 0) makeDefaultDataFolder(dataDir!);
    const instances = plans.map((planned) => new ProcessingUnit(planned, new Container(planned.plan)));
    const unit = plans.length > 1 ? new ProcessingUnit(first, instances[0]!.#container, instances) : instances[0]!;
    // Together, as a bean of one instance may wait for the work of another.
    const starts = await Promise.allSettled(instances.map((one) => one.#container.start(one.#registry.definitions)));
    const failure = starts.find((start) => start.status === 'rejected');
    if (!failure) return unit;
    await unit.stop().catch((second: unknown) => logger.error({}, messageOf(second)));
    throw failure.reason;
  }

  private constructor(planned: unknown, container: unknown, instances?: readonly ProcessingUnit[]) {
    this.#registry = (planned as PlannedUnit).registry;
    this.#plan = (planned as PlannedUnit).plan;
    this.#container = container as Container;
    this.clusterInfo = (planned as PlannedUnit).settings.clusterInfo;
    this.instances = instances ?? [this];
  }

  /**
   * The bean of that name, or the one bean of that class. Of several instances it is that of the first, except that
   * a GigaSpace reaches every partition.
   */
  getBean<Bean = unknown>(wanted: string | Class<Bean & object>): Bean {
    const definition = this.#find(wanted);
    const made = this.#get(definition);
    if (!(made instanceof Promise)) return this.#handOut(made) as Bean;
    throw new SpaceUnitError(`bean "${nameOf(definition)}" is made asynchronously: await getBeanAsync() for it`);
  }

  /** Like `getBean`, for a lazy or prototype bean whose factory or init method is asynchronous. */
  async getBeanAsync<Bean = unknown>(wanted: string | Class<Bean & object>): Promise<Bean> {
    return this.#handOut(await this.#get(this.#find(wanted))) as Bean;
  }

  /** @internal The singletons of a class that exist, inner ones included, in the order they were made. */
  beansOf<Bean extends object>(type: Class<Bean>): { name: string; bean: Bean }[] {
    return this.instances
      .flatMap((one) => one.#container.live.singletons)
      .filter(({ instance }) => instance instanceof type)
      .map(({ definition, instance }) => ({ name: nameOf(definition), bean: instance as Bean }));
  }

  /** @internal The beans that `idle` waits for. */
  workers(): WorkingBean[] {
    return this.instances.flatMap((one) => one.#container.live.workers());
  }

  /** @internal The singletons that a singleton of the first instance was given. */
  needsOf(bean: object): unknown[] {
    const { singletons } = this.#container.live;
    const step = this.#plan.get(singletons.find(({ instance }) => instance === bean)!.definition)!;
    const needed = new Set(prerequisites(step).map(({ definition }) => definition));
    return singletons.filter(({ definition }) => needed.has(definition)).map(({ instance }) => instance);
  }

  /** Resolves when no container has matching work left. */
  async idle(): Promise<void> {
    const others = this.instances.slice(1).map((one) => one.#container.live);
    await (this.#stopping ? this.#stopping.catch(() => undefined) : this.#container.live.idle(others));
  }

  /** Ends the work in progress, then destroys the beans in the reverse of the order they were made. */
  stop(): Promise<void> {
    return (this.#stopping ??= this.instances.length > 1 ? this.#stopInstances() : this.#container.stop());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  async #stopInstances(): Promise<void> {
    const stops = this.instances.map((one) => one.stop());
    await Promise.allSettled(stops);
    await Promise.all(stops);
  }

  #handOut({ bean }: Made): unknown {
    return this.instances.length > 1 && bean instanceof GigaSpace ? clusteredView(bean) : bean;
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
