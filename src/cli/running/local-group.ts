import type { GigaSpace } from '../../space/api/giga-space.js';
import { targetOf } from '../../unit/feed/target.js';
import type { UnitGroup } from '../../unit/unit-group.js';
import type { Deployment } from './deployment.js';
import { containersOf, LocalWork } from './local-unit.js';
import { type Report, stopAndReport } from './report.js';

/** Several units in this process. */
export class LocalGroup extends LocalWork implements Deployment {
  readonly isWhole = true;

  constructor(private readonly group: UnitGroup) {
    super(group, group.units.flatMap(containersOf), group.units[0]!.settings.logger);
  }

  async targetOf(typeName: string): Promise<GigaSpace> {
    return targetOf(this.group.units, typeName);
  }

  async stop(): Promise<Report[]> {
    const reports: Report[] = [];
    await this.group.stopEach(async (unit) => {
      reports.push({ ...(await stopAndReport(unit, containersOf(unit))), unit: unit.name });
    });
    return reports;
  }
}
