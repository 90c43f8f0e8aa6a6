import type { Class } from '../common/decorators.js';
import { messageOf, SpaceUnitError } from '../common/errors.js';
import { type ContainerStats, EventContainer } from '../events/containers/container.js';
import { findDefinition } from '../kernel/application-context.js';
import { Container } from '../kernel/container.js';
import { nameOf, type BeanDefinition } from '../kernel/definition.js';
import { kindOf } from '../kernel/kinds.js';
import type { LiveBean, WorkingBean } from '../kernel/live-beans.js';
import { prerequisites } from '../kernel/plan.js';
import { schedulesOf } from '../namespaces/scheduling/apply-scheduled.js';
import type { UnitSettings } from '../namespaces/settings.js';
import { EmbeddedSpace } from '../space/api/embedded-space.js';
import { GigaSpace } from '../space/api/giga-space.js';
import { allOf } from './all-of.js';
import { httpSettingsOf, type RequestHandler } from './http.js';
import { checkStartOptions, type StartOptions } from './options.js';
import { type GroupMember, planGroup, type PlannedMember } from './plan-group.js';
import { planInstances } from './plan-instances.js';
import { planToStart, type PlannedUnit } from './plan-unit.js';
import { adoptAll } from './stranded/adopt.js';
import { findStranded } from './stranded/find-stranded.js';
import { adoptionsOf, describeStranded, type Stranded } from './stranded/stranded.js';
import { UnitConsole } from './unit-console.js';
import { UnitGroup } from './unit-group.js';
import { windDown } from './wind-down.js';

/** A running unit: the beans of one `pu.xml`, once for each partition that this process serves. */
export class ProcessingUnit implements AsyncDisposable {
  /** That of its folder. */
  readonly name: string;
  /** The unit of each partition that this one serves, in order. With one partition, that is this unit itself. */
  readonly instances: readonly ProcessingUnit[];
  /** @internal */
  readonly settings: UnitSettings;
  /** @internal What its start found under names that it does not have. */
  stranded: readonly Stranded[] = [];
  /** @internal The units that were started together with it. */
  neighbours: readonly ProcessingUnit[] = [];

  readonly #options: StartOptions;
  readonly #planned: PlannedUnit;
  readonly #container: Container;
  readonly #console: UnitConsole;
  #waitsForRetries = false;
  #windingDown?: Promise<Map<EventContainer, ContainerStats>>;
  #stopping?: Promise<void>;

  /**
   * Checks, wires and starts the unit at a `pu.xml` or in a folder. If that fails, whatever had started is stopped
   * again, and the error is a ConfigurationError that points at the cause.
   */
  static start(path: string, options?: StartOptions): Promise<ProcessingUnit>;
  /** Starts several units, each after those whose spaces it needs. If one fails, all are stopped again. */
  static start(units: readonly (string | GroupMember)[], options?: StartOptions): Promise<UnitGroup>;
  static async start(path: string | readonly (string | GroupMember)[], options: StartOptions = {}) {
    if (Array.isArray(path)) return ProcessingUnit.startPlanned(await planGroup(path, options), options);
    checkStartOptions(options);
    const planned = await planToStart(path as string, options);
    const name = planned.settings.clusterInfo.name;
    const unit = await ProcessingUnit.#prepare({ path: path as string, name, options, planned });
    try {
      // First, so that probes are answered during a long start, and a port that is taken starts nothing.
      if (options.http != null) await unit.#console.open();
      await unit.startBeans();
      await unit.attendToStranded();
    } catch (error) {
      await unit.stop().catch((second: unknown) => unit.settings.logger.error({}, messageOf(second)));
      throw error;
    }
    unit.markReady();
    return unit;
  }

  /** @internal */
  static async startPlanned(stages: readonly PlannedMember[][], options: StartOptions): Promise<UnitGroup> {
    const prepared: ProcessingUnit[][] = [];
    for (const stage of stages) {
      const members = stage.map((one) => ({ ...one, options: { ...one.options, spacesFirst: stage.length > 1 } }));
      prepared.push(await Promise.all(members.map((member) => ProcessingUnit.#prepare(member))));
    }
    return UnitGroup.launch(prepared, options);
  }

  static async #prepare(member: PlannedMember): Promise<ProcessingUnit> {
    const instances = (await planInstances(member)).map(
      (planned) => new ProcessingUnit({ ...member, planned }, new Container(planned.plan)),
    );
    return instances.length > 1 ? new ProcessingUnit(member, instances[0]!.#container, instances) : instances[0]!;
  }

  private constructor(member: unknown, container: unknown, instances?: readonly ProcessingUnit[]) {
    ({ name: this.name, options: this.#options, planned: this.#planned } = member as PlannedMember);
    this.#container = container as Container;
    this.settings = this.#planned.settings;
    this.instances = instances ?? [this];
    const subject = { name: this.name, logger: this.settings.logger, units: [this] };
    this.#console = new UnitConsole(subject, httpSettingsOf(this.#options.http));
  }

  /** @internal The instances start together, as a bean of one may wait for the work of another. */
  async startBeans(): Promise<void> {
    const isSpace = ({ type }: BeanDefinition): boolean => !!this.#options.spacesFirst && type === EmbeddedSpace;
    await allOf(
      this.instances.map((one) =>
        one.#container.start(one.#planned.registry.definitions.toSorted((a, b) => +isSpace(b) - +isSpace(a))),
      ),
    );
  }

  /** @internal */
  async attendToStranded(): Promise<void> {
    for (const one of this.instances) await one.#attendToStranded(this.neighbours);
  }

  /** @internal */
  markReady(): void {
    for (const one of new Set([this, ...this.instances])) {
      one.#waitsForRetries = this.#options.waitsForRetries ?? true;
      one.#console.enter('ready');
    }
  }

  /** Where the option `http` has it listen, such as `http://127.0.0.1:8080`. */
  get httpUrl(): string | undefined {
    return this.#console.url;
  }

  /** Serves the console, the API and metrics in an application's own server, under the rules of access of `http`. */
  get requestHandler(): RequestHandler {
    return this.#console.handle;
  }

  /**
   * The bean of that name, or the one bean of that class. Of several instances it is that of the first, except that
   * a GigaSpace reaches every partition.
   */
  getBean<Bean = unknown>(wanted: string | Class<Bean & object>): Bean {
    const definition = findDefinition(this.#planned.registry, wanted);
    const made = this.#container.get(definition);
    if (!(made instanceof Promise)) return this.#handOut(made) as Bean;
    throw new SpaceUnitError(`bean "${nameOf(definition)}" is made asynchronously: await getBeanAsync() for it`);
  }

  /** Like `getBean`, for a lazy or prototype bean whose factory or init method is asynchronous. */
  async getBeanAsync<Bean = unknown>(wanted: string | Class<Bean & object>): Promise<Bean> {
    return this.#handOut(await this.#container.get(findDefinition(this.#planned.registry, wanted))) as Bean;
  }

  /** @internal */
  hasBean(wanted: string | Class): boolean {
    const { registry } = this.#planned;
    return typeof wanted === 'string' ? !!registry.find(wanted) : registry.candidates(kindOf(wanted)).length > 0;
  }

  /** @internal The singletons of a class that exist, inner ones included, in the order they were made. */
  beansOf<Bean extends object>(type: Class<Bean>): { name: string; bean: Bean }[] {
    return this.instances
      .flatMap((one) => one.#container.live.singletons)
      .filter(({ instance }) => instance instanceof type)
      .map(({ definition, instance }) => ({ name: nameOf(definition), bean: instance as Bean }));
  }

  /** @internal The same without their names, and each once. */
  all<Bean extends object>(type: Class<Bean>): Bean[] {
    return [...new Set(this.beansOf(type).map(({ bean }) => bean))];
  }

  /** @internal The beans that `idle` waits for. */
  workers(): WorkingBean[] {
    return this.instances.flatMap((one) => one.#container.live.workers());
  }

  /** @internal The singletons that a singleton of the first instance was given. */
  needsOf(bean: object): unknown[] {
    const { singletons } = this.#container.live;
    const step = this.#planned.plan.get(singletons.find(({ instance }) => instance === bean)!.definition)!;
    const needed = new Set(prerequisites(step).map(({ definition }) => definition));
    return singletons.filter(({ definition }) => needed.has(definition)).map(({ instance }) => instance);
  }

  /** Resolves when no container has matching work left. */
  idle(): Promise<void> {
    return this.idleWith([]);
  }

  /** @internal */
  async idleWith(units: readonly ProcessingUnit[]): Promise<void> {
    const [, ...others] = [this, ...units].flatMap(({ instances }) => instances.map((one) => one.#container.live));
    await (this.#stopping ? this.#stopping.catch(() => undefined) : this.#container.live.idle(others));
  }

  /**
   * Ends the work in progress, then destroys the beans in the reverse of the order they were made. The containers of a
   * space that is only in memory first drain what matches, for up to their `shutdownTimeout`.
   */
  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop());
  }

  /** @internal The first half of a stop, after which the containers are stopped and the spaces are still open. */
  windDown(): Promise<Map<EventContainer, ContainerStats>> {
    return (this.#windingDown ??= this.#windDown());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  async #stop(): Promise<void> {
    this.#console.enter('stopping');
    try {
      await this.windDown();
      await (this.instances.length > 1 ? allOf(this.instances.map((one) => one.stop())) : this.#container.stop());
    } finally {
      await this.#console.close();
    }
  }

  async #windDown(): Promise<Map<EventContainer, ContainerStats>> {
    // Scheduled methods end first, as they may write for the containers, or wait for them.
    const schedules = this.instances.flatMap(({ settings }) => schedulesOf(settings));
    if (schedules.length > 0) await Promise.all(schedules.map((schedule) => schedule.stop()));
    const containersOf = (unit: ProcessingUnit) => unit.all(EventContainer).flatMap(({ parts }) => parts);
    return windDown(containersOf(this), {
      onGrid: this.settings.grid !== undefined,
      waitsForRetries: this.#waitsForRetries,
      neighbours: this.neighbours.flatMap(containersOf),
    });
  }

  async #attendToStranded(neighbours: readonly ProcessingUnit[]): Promise<void> {
    const { settings } = this;
    const spaces = this.all(EmbeddedSpace).filter(({ durable, mode }) => durable && mode === 'primary');
    if (spaces.length === 0) return;
    const units = [this, ...neighbours];
    const sharingFolder = units.filter((unit) => unit.settings.dataDir === settings.dataDir);
    const holdings = {
      settings,
      spaces,
      spaceNames: sharingFolder.flatMap((unit) => unit.#planned.spaceNames),
      declaredTypes: units.flatMap((unit) => unit.#planned.declaredTypes),
      containers: units.flatMap((unit) => unit.all(EventContainer)),
    };
    await adoptAll(adoptionsOf(this.#options.adopt), holdings);
    this.stranded = await findStranded(holdings);
    for (const one of this.stranded) {
      settings.logger.warn({ [one.kind]: one.name, entries: one.entries }, describeStranded(one));
    }
  }

  #handOut({ bean }: LiveBean): unknown {
    return this.instances.length > 1 && bean instanceof GigaSpace ? bean.getClustered() : bean;
  }
}
