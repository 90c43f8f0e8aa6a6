import type { ProcessingUnit } from '../unit/processing-unit.js';
import { Agent } from './agent/agent.js';
import type { AgentCalls } from './agent/remote.js';

/** One instance of a unit, or one backup, as the console reaches it. */
export interface Member {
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

/** A unit in this process. On a grid it is one instance, whose partition's primary may well be elsewhere. */
export function localSite(unit: ProcessingUnit): Site {
  const members = unit.instances.map((instance) => ({
    name: instance.settings.clusterInfo.suffix,
    partition: instance.settings.clusterInfo.instanceId,
    pid: process.pid,
    agent: new Agent(instance),
  }));
  return { isWhole: false, members: () => members };
}
