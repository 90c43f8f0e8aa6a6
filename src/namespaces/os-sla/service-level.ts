import { option, type OptionsOf, readOptions } from '../../common/declaration.js';
import { MOST_PARTITIONS } from '../../space/api/embedded-space.js';

export const SLA_OPTIONS = {
  /** The number of partitions on a grid. Without a grid, the unit runs as one and says so. */
  numberOfInstances: option.integer({ min: 1, max: MOST_PARTITIONS }).default(1),
  /** How many backups of each partition the supervisor starts on a grid. */
  numberOfBackups: option.integer({ min: 0 }).default(0),
  /** The topology, which ClusterInfo reports. Several instances are always partitions: a replicated one is refused. */
  clusterSchema: option.text({ mayBeEmpty: true }),
};

/** What an SLA asks for. Only a unit on a grid can have more than one instance. */
export class ServiceLevel {
  declare readonly numberOfInstances: number;
  declare readonly numberOfBackups: number;
  declare readonly clusterSchema: string | undefined;

  constructor(options: OptionsOf<typeof SLA_OPTIONS> = {}) {
    Object.assign(this, readOptions(SLA_OPTIONS, options));
  }
}
