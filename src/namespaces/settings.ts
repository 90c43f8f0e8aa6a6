import type { Class } from '../common/decorators.js';
import type { Logger } from '../common/logger.js';

/** A unit's place in its cluster. Each member is also a placeholder, such as `${clusterInfo.instanceId}`. */
export interface ClusterInfo {
  /** The name of the unit's folder. */
  readonly name: string;
  /** The cluster-schema of the SLA, on a grid. */
  readonly schema?: string;
  /** Counted from 1. */
  readonly instanceId: number;
  /** From 1, in a process that a supervisor has started as a backup. It stays the same after a promotion. */
  readonly backupId?: number;
  readonly numberOfInstances: number;
  readonly numberOfBackups: number;
  /** Counted from 0. */
  readonly runningNumber: number;
  readonly runningNumberOffset1: number;
  readonly suffix: string;
}

/** Shared by the units that are started together, with all that they offer each other. */
export interface Group {
  readonly offers: ReadonlySet<string>;
}

/** What all the beans of one unit share. */
export interface UnitSettings {
  /** The absolute folder where classes and relative file names start. */
  readonly root: string;
  readonly logger: Logger;
  /** The absolute folder of durable spaces, if there is one. */
  readonly dataDir?: string;
  /** The URL of the grid, if the spaces are on one. It may hold a password. */
  readonly grid?: string;
  readonly clusterInfo: ClusterInfo;
  /** @internal All the classes of the unit, if the application has given them. */
  readonly classes?: readonly Class[];
  /** @internal The units whose spaces on the grid it is told to take over. */
  readonly adoptedUnits: readonly string[];
  /** @internal */
  readonly group?: Group;
}

/** A bean with this method is given the unit's ClusterInfo before its init methods run. */
export interface ClusterInfoAware {
  setClusterInfo(clusterInfo: ClusterInfo): void;
}
