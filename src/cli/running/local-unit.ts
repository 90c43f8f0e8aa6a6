import type { Logger } from '../../common/logger.js';
import { clusteredView } from '../../namespaces/os-core/giga-space.js';
import { EmbeddedSpace } from '../../space/api/embedded-space.js';
import type { GigaSpace } from '../../space/api/giga-space.js';
import type { ProcessingUnit } from '../../unit/processing-unit.js';
import { targetOf } from '../../unit/feed/target.js';
import type { Deployment } from './deployment.js';
import { type Report, stopAndReport } from './report.js';
import { Workload } from './workload.js';

/** A unit in this process: all of it, or on a grid one instance. */
export class LocalUnit implements Deployment {
  readonly workload: Workload;
  readonly isWhole: boolean;

  constructor(
    private readonly unit: ProcessingUnit,
    private readonly onGrid: boolean,
    private readonly logger: Logger,
  ) {
    this.workload = new Workload(unit, logger);
    this.isWhole = unit.clusterInfo.numberOfInstances === 1;
  }

  get processed(): number {
    return this.workload.processed;
  }

  get isPrimary(): boolean {
    return this.unit.beansOf(EmbeddedSpace)[0]?.bean.mode !== 'backup';
  }

  async targetOf(typeName: string): Promise<GigaSpace> {
    return clusteredView(targetOf(this.unit, typeName, this.logger));
  }

  drained(signal: AbortSignal): Promise<void> {
    return this.workload.drained(signal);
  }

  async stop(): Promise<Report[]> {
    return [await stopAndReport(this.unit, this.workload.containers, this.onGrid, this.logger)];
  }
}
