import { NAMESPACES } from '../../config/element.js';
import { builtInElement, type ChildParser } from '../built-in-element.js';
import { builtIn } from '../built-in.js';
import type { Namespace } from '../namespace.js';
import { ignored, ONE_PARTITION, unsupported } from '../option-specs.js';

const NO_GRID = 'there is no grid that places or watches instances';

/** The one agreement that can be met: one instance, without backups. */
class ServiceLevel {
  readonly numberOfInstances = 1;
  readonly numberOfBackups = 0;
}

const sla = builtIn({
  classNames: ['org.openspaces.pu.sla.SLA'],
  type: ServiceLevel,
  options: {
    numberOfInstances: unsupported(`It must be 1: ${ONE_PARTITION}.`, '1'),
    numberOfBackups: unsupported(`It must be 0: ${ONE_PARTITION}. A data directory makes it durable.`, '0'),
    clusterSchema: ignored(ONE_PARTITION),
    maxInstancesPerVm: { ...ignored(NO_GRID), aliases: ['maxInstancesPerVM'] },
    maxInstancesPerMachine: ignored(NO_GRID),
    maxInstancesPerZone: ignored(NO_GRID),
    primaryZone: ignored(NO_GRID),
    requiresIsolation: ignored(NO_GRID, 'false'),
  },
});

const placement: ChildParser = ({ location, tag }, { context }) => context.ignored(location, `<${tag}>`, NO_GRID);

export const slaNamespace: Namespace = {
  uri: NAMESPACES['os-sla'],
  builtIns: [sla],
  elements: {
    sla: builtInElement(sla, {
      'relocation-policy': placement,
      requirements: placement,
      'member-alive-indicator': placement,
      monitors: placement,
      'instance-SLAs': placement,
    }),
  },
};
