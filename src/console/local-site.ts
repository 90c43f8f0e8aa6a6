import type { Logger } from '../common/logger.js';
import type { ProcessingUnit } from '../unit/processing-unit.js';
import { Agent } from './agent/agent.js';
import type { Site } from './site.js';

/** A unit in this process. On a grid it is one instance, whose partition's primary may well be elsewhere. */
export function localSite(unit: ProcessingUnit, onGrid: boolean, logger: Logger): Site {
  const members = unit.instances.map((instance) => ({
    name: instance.clusterInfo.suffix,
    partition: instance.clusterInfo.instanceId,
    pid: process.pid,
    agent: new Agent(instance, onGrid, logger),
  }));
  return { isWhole: false, members: () => members };
}
