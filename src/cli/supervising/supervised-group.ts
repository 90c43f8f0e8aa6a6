import { setTimeout as delay } from 'node:timers/promises';
import { sum } from '../../common/collections.js';
import { SpaceUnitError } from '../../common/errors.js';
import { untilAborted } from '../../common/timeout.js';
import { GigaSpace } from '../../space/api/giga-space.js';
import { SpaceProxy } from '../../space/api/space-proxy.js';
import { chooseSpace } from '../../unit/feed/choose-space.js';
import type { PlannedMember } from '../../unit/plan-group.js';
import type { Deployment } from '../running/deployment.js';
import type { Report } from '../running/report.js';
import type { Run } from '../running/run-unit.js';
import { Supervisor } from './supervisor.js';

const RECHECK = 100;

/** The units of a run on a grid, each under a supervisor. It feeds them through the grid. */
export class SupervisedGroup implements Deployment {
  readonly isWhole = true;
  readonly #supervisors: readonly Supervisor[];
  readonly #proxies: SpaceProxy[] = [];

  /** Resolves when all have started, stage by stage. */
  static async start(planned: readonly (readonly PlannedMember[])[], run: Run): Promise<SupervisedGroup> {
    const stages = planned.map((stage) => stage.map((member) => new Supervisor(member, run, stage.length > 1)));
    const group = new SupervisedGroup(stages, run);
    const slots = () => group.#supervisors.flatMap((supervisor) => supervisor.slots);
    run.serving?.showSlots(slots);
    process.on('exit', () => slots().forEach(({ current }) => current?.kill()));
    for (const stage of stages) {
      await Promise.all(stage.map((supervisor) => supervisor.start()));
      if (!run.stop.signal.aborted) continue;
      await group.stop();
      const paths = stage.map(({ member }) => member.path).join(' and ');
      throw new SpaceUnitError(
        `${paths} ${run.stop.crashed ? 'could not be started' : 'was stopped while it started'}`,
      );
    }
    return group;
  }

  private constructor(
    private readonly stages: readonly (readonly Supervisor[])[],
    private readonly run: Run,
  ) {
    this.#supervisors = stages.flat();
  }

  get processed(): number {
    return sum(this.#supervisors, ({ processed }) => processed);
  }

  async targetOf(typeName: string): Promise<GigaSpace> {
    const { start, logger } = this.run;
    const candidates = this.#supervisors.flatMap(({ targets }) => targets!.get(typeName)!);
    const { space: name, defaultWriteLease, propertyTypes } = chooseSpace(candidates, typeName, logger);
    const space = new SpaceProxy({ name, grid: start.grid!, logger });
    this.#proxies.push(space);
    await space.open();
    for (const [property, type] of propertyTypes) space.types.of(typeName).propertyTypes.set(property, type);
    return new GigaSpace({ space, defaultWriteLease });
  }

  /** One process's output can be another's input, so all have to be idle twice with nothing done in between. */
  async drained(signal: AbortSignal): Promise<void> {
    for (let last: string | undefined; !signal.aborted;) {
      const each = await untilAborted(Promise.all(this.#supervisors.map((one) => one.idleMarks())), signal);
      const marks = each?.includes(undefined) ? undefined : each?.join();
      if (marks !== undefined && marks === last) return;
      last = marks;
      if (marks === undefined) await delay(RECHECK);
    }
  }

  async stop(): Promise<Report[]> {
    for (const supervisor of this.#supervisors) supervisor.stopRestarting();
    await Promise.all(this.#proxies.map((proxy) => proxy.destroy()));
    const reports: Report[] = [];
    for (const stage of this.stages.toReversed()) {
      reports.push(...(await Promise.all(stage.map((supervisor) => supervisor.stop()))).flat());
    }
    return reports;
  }
}
