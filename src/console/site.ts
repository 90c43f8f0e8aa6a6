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
