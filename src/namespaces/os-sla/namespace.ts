import { NAMESPACES } from '../../config/element.js';
import { REPLICATED_SCHEMA } from '../../space/api/cluster-member.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { builtIn, ignored, type ChildParser } from '../built-in.js';
import { perUnit, type Namespace } from '../namespace.js';
import { ServiceLevel, SLA_OPTIONS } from './service-level.js';

const NO_PLACEMENT = 'an instance runs where it is started';

/** The unit's SLA. Of several, the last counts, which is that of sla.xml. */
export const agreement = perUnit((): { sla: ServiceLevel; source?: BuiltInOptions } => ({ sla: new ServiceLevel() }));

const placement: ChildParser = ({ location, tag }, { context }) => context.ignored(location, `<${tag}>`, NO_PLACEMENT);

const sla = builtIn({
  classNames: ['org.openspaces.pu.sla.SLA'],
  type: ServiceLevel,
  check(options) {
    const { context, location } = options;
    const stated = new ServiceLevel(options.constants());
    const { source: earlier } = agreement(context);
    if (earlier) {
      const message = `this SLA has no effect: the one at ${location.file}:${location.line} replaces it`;
      context.diagnostics.warning(earlier.location, message);
    }
    Object.assign(agreement(context), { sla: stated, source: options });
    if (REPLICATED_SCHEMA.test(stated.clusterSchema ?? '') && context.settings.clusterInfo.numberOfInstances > 1) {
      const suggestion = 'Use partitioned, and leave replication to the grid.';
      context.unsupported(options.given('clusterSchema')!.location, 'a replicated cluster-schema', suggestion);
    }
  },
  options: SLA_OPTIONS,
  children: {
    'relocation-policy': placement,
    requirements: placement,
    'member-alive-indicator': placement,
    monitors: placement,
    'instance-SLAs': placement,
  },
  aliases: { maxInstancesPerVM: 'maxInstancesPerVm' },
  unimplemented: {
    maxInstancesPerVm: ignored(NO_PLACEMENT, '1'),
    maxInstancesPerMachine: ignored(NO_PLACEMENT),
    maxInstancesPerZone: ignored(NO_PLACEMENT),
    primaryZone: ignored(NO_PLACEMENT),
    requiresIsolation: ignored(NO_PLACEMENT, 'false'),
  },
});

export const slaNamespace: Namespace = {
  uri: NAMESPACES['os-sla'],
  elements: { sla },
};
