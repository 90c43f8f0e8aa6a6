import type { Class } from '../common/decorators.js';
import { messageOf, SpaceUnitError } from '../common/errors.js';
import { defaultLogger } from '../common/logger.js';
import { didYouMean } from '../common/near-miss.js';
import { allOf } from './all-of.js';
import { httpSettingsOf, type RequestHandler } from './http.js';
import type { StartOptions } from './options.js';
import type { ProcessingUnit } from './processing-unit.js';
import { UnitConsole } from './unit-console.js';

/** Units that run together in this process, and reach each other's spaces through proxies. */
export class UnitGroup implements AsyncDisposable {
  /** In the order in which they started. */
  readonly units: readonly ProcessingUnit[];

  readonly #stages: readonly (readonly ProcessingUnit[])[];
  readonly #console: UnitConsole;
  #stopping?: Promise<void>;

  /** @internal The units are planned, and have made no bean yet. */
  static async launch(stages: readonly (readonly ProcessingUnit[])[], options: StartOptions): Promise<UnitGroup> {
    const group = new UnitGroup(stages, options);
    const { units } = group;
    for (const unit of units) unit.neighbours = units.filter((other) => other !== unit);
    try {
      if (options.http != null) await group.#console.open();
      for (const stage of stages) await allOf(stage.map((unit) => unit.startBeans()));
      // Last, as entries may wait for the containers of any unit.
      for (const unit of units) await unit.attendToStranded();
    } catch (error) {
      await group.stop().catch((second: unknown) => units[0]!.settings.logger.error({}, messageOf(second)));
      throw error;
    }
    for (const unit of units) unit.markReady();
    group.#console.enter('ready');
    return group;
  }

  private constructor(stages: readonly (readonly ProcessingUnit[])[], { http, logger }: StartOptions) {
    this.#stages = stages;
    this.units = stages.flat();
    const name = this.units.map((unit) => unit.name).join(', ');
    const subject = { name, logger: logger ?? defaultLogger(), units: this.units };
    this.#console = new UnitConsole(subject, httpSettingsOf(http));
  }

  /** Where the option `http` has the one console of all the units listen. */
  get httpUrl(): string | undefined {
    return this.#console.url;
  }

  /** Serves that console in an application's own server. */
  get requestHandler(): RequestHandler {
    return this.#console.handle;
  }

  /** The unit of that name, which is that of its folder. */
  unit(name: string): ProcessingUnit {
    const found = this.units.find((unit) => unit.name === name);
    if (found) return found;
    const names = this.units.map((unit) => unit.name);
    const hint = didYouMean(name, names) ?? `The units are ${names.join(', ')}.`;
    throw new SpaceUnitError(`there is no unit named "${name}". ${hint}`);
  }

  /** The bean of that name or class, if only one of the units has such a bean. */
  getBean<Bean = unknown>(wanted: string | Class<Bean & object>): Bean {
    const [owner = this.units[0]!, second] = this.units.filter((unit) => unit.hasBean(wanted));
    if (!second) return owner.getBean(wanted);
    const what = typeof wanted === 'string' ? `named "${wanted}"` : `of class ${wanted.name}`;
    throw new SpaceUnitError(
      `${owner.name} and ${second.name} both have a bean ${what}: ask one of them, with unit("${owner.name}").getBean()`,
    );
  }

  /** Resolves when no container of any unit has matching work left. */
  async idle(): Promise<void> {
    const [first, ...others] = this.units;
    await (this.#stopping?.catch(() => undefined) ?? first!.idleWith(others));
  }

  /** Stops the units in the reverse of their order. One that fails to stop holds up no other. */
  stop(): Promise<void> {
    return this.stopEach((unit) => unit.stop());
  }

  /** @internal `stop` is given each unit in its turn, once its containers have stopped. */
  stopEach(stop: (unit: ProcessingUnit) => Promise<unknown>): Promise<void> {
    return (this.#stopping ??= this.#stop(stop));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  async #stop(stop: (unit: ProcessingUnit) => Promise<unknown>): Promise<void> {
    this.#console.enter('stopping');
    const failures: unknown[] = [];
    for (const stage of this.#stages.toReversed()) {
      // Units that need each other all end their work before any of them closes a space.
      await Promise.allSettled(stage.map((unit) => unit.windDown()));
      for (const unit of stage.toReversed()) await stop(unit).catch((error: unknown) => failures.push(error));
    }
    await this.#console.close();
    if (failures.length === 0) return;
    const cause = failures.length > 1 ? new AggregateError(failures) : failures[0];
    throw new SpaceUnitError(failures.map(messageOf).join('\n'), { cause });
  }
}
