import { OptionError, wholeNumber } from '../../common/options.js';
import { MOST_PARTITIONS } from '../../space/api/embedded-space.js';

/** What an SLA asks for. Only a unit on a grid can have more than one instance. */
export class ServiceLevel {
  readonly numberOfInstances: number;
  readonly numberOfBackups: number;
  readonly clusterSchema: string | undefined;

  constructor({ numberOfInstances = 1, numberOfBackups = 0, clusterSchema }: Partial<ServiceLevel> = {}) {
    this.numberOfInstances = wholeNumber('numberOfInstances', numberOfInstances, 1);
    this.numberOfBackups = wholeNumber('numberOfBackups', numberOfBackups, 0);
    this.clusterSchema = clusterSchema;
    if (numberOfInstances > MOST_PARTITIONS) {
      throw new OptionError('numberOfInstances', `must be at most ${MOST_PARTITIONS}`);
    }
  }
}
