import { basename, resolve } from 'node:path';
import { SpaceUnitError } from '../common/errors.js';
import { defaultLogger, type Logger } from '../common/logger.js';
import { wholeNumber } from '../common/options.js';
import type { CustomNamespace } from '../namespaces/custom/custom-namespace.js';
import type { UnitSettings } from '../namespaces/settings.js';

/** What decides how a unit's configuration reads. */
export interface ConfigurationOptions {
  /** Placeholder values, which win over all others. */
  readonly properties?: Readonly<Record<string, string | number | boolean>>;
  /** A .properties file that is asked next, before the environment. */
  readonly propertiesFile?: string;
  /** The active profiles. Default: those that the property `spring.profiles.active` lists. */
  readonly profiles?: readonly string[];
  /** Namespaces to add to those that the unit's META-INF/namespaces module exports. */
  readonly namespaces?: readonly CustomNamespace[];
}

export interface StartOptions extends ConfigurationOptions {
  /** A folder that makes the embedded spaces durable. */
  readonly dataDir?: string;
  /** Default: warnings and errors go to standard error. */
  readonly logger?: Logger;
  /** Not supported yet, and refused. */
  readonly grid?: string;
  /** Only 1 is supported yet. */
  readonly partitions?: number;
  /** Only 1 is supported yet. */
  readonly instance?: number;
}

export function settingsOf(root: string, options: StartOptions): UnitSettings {
  const { grid, partitions = 1, instance = 1, dataDir, logger = defaultLogger() } = options;
  if (grid !== undefined) throw new SpaceUnitError('grid is not supported yet: spaces live in this process');
  for (const [option, value] of Object.entries({ partitions, instance })) {
    if (wholeNumber(option, value, 1) > 1) {
      throw new SpaceUnitError(`${option} ${value} is not supported yet: a unit runs as one partition`);
    }
  }
  return {
    root,
    logger,
    dataDir: dataDir === undefined ? undefined : resolve(dataDir),
    clusterInfo: Object.freeze({
      name: basename(root),
      schema: undefined,
      instanceId: instance,
      backupId: undefined,
      numberOfInstances: partitions,
      numberOfBackups: 0,
      runningNumber: instance - 1,
      runningNumberOffset1: instance,
      suffix: String(instance),
    }),
  };
}
