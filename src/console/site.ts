import type { ProcessingUnit } from '../unit/processing-unit.js';
import { Agent } from './agent/agent.js';
import type { AgentCalls } from './agent/remote.js';

/** One instance of a unit, or one backup, as the console reaches it. */
export interface Member {
  /** Set where there are several units. */
  readonly unit?: string | undefined;
  readonly name: string;
  readonly partition: number;
  /** Undefined while it has no process. */
  readonly pid: number | undefined;
  /** Undefined until its process has started. */
  readonly agent: AgentCalls | undefined;
}

/** Where a unit runs: in this process, or in those that it supervises. */
export interface Site {
  /** Whether it runs every partition, so that each has to have a primary here. */
  readonly isWhole: boolean;
  members(): Member[];
}

/** Before a unit has started, and once it has stopped. */
export const NOWHERE: Site = { isWhole: false, members: () => [] };

/** Units in this process. On a grid each may be one instance, whose partition's primary may well be elsewhere. */
export function localSite(...units: readonly ProcessingUnit[]): Site {
  const members = units.flatMap(({ name, instances }) =>
    instances.map((instance) => {
      const { suffix, instanceId } = instance.settings.clusterInfo;
      const unit = units.length > 1 ? name : undefined;
      const prefix = unit ? `${unit}/` : '';
      return {
        unit,
        name: prefix + suffix,
        partition: instanceId,
        pid: process.pid,
        agent: new Agent(instance, prefix),
      };
    }),
  );
  return { isWhole: false, members: () => members };
}
