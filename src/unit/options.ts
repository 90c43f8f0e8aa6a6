import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { inspect } from 'node:util';
import { option, type OptionsOf, readOptions } from '../common/declaration.js';
import type { Class } from '../common/decorators.js';
import { messageOf, SpaceUnitError } from '../common/errors.js';
import { defaultLogger, type Logger } from '../common/logger.js';
import { OptionError } from '../common/options.js';
import { parseAddress } from '../connectors/valkey/address.js';
import { isClass } from '../kernel/classes/class-finder.js';
import type { CustomNamespace } from '../namespaces/custom/custom-namespace.js';
import type { ServiceLevel } from '../namespaces/os-sla/service-level.js';
import type { ClusterInfo, Group, UnitSettings } from '../namespaces/settings.js';
import { MOST_PARTITIONS } from '../space/api/embedded-space.js';
import { type HttpOptions, httpSettingsOf } from './http.js';
import { adoptionsOf } from './stranded/stranded.js';

/** The data directory of a unit that is given none, in its root. */
const DEFAULT_DATA_FOLDER = '.spaceunit';

/** What decides how a unit's configuration reads. */
export const CONFIGURATION_OPTIONS = {
  /** Placeholder values, which win over all others. */
  properties: option.record<Readonly<Record<string, string | number | boolean>>>(),
  /** A .properties file that is asked next, before the environment. */
  propertiesFile: option.path(),
  /** The active profiles. Default: those that the property `spring.profiles.active` lists. */
  profiles: option.list<string>(),
  /** Namespaces to add to those that the unit's META-INF/namespaces module exports. */
  namespaces: option.list<CustomNamespace>(),
  /** The unit's classes, in place of a scan. No source file is then loaded, and no loader hook installed. */
  classes: option.list<Class>(),
};

export const START_OPTIONS = {
  ...CONFIGURATION_OPTIONS,
  /** The folder that keeps the embedded spaces. Default: `.spaceunit` in the unit's root. `false` is memory alone. */
  dataDir: option.any<string | false>(),
  /** The application's own, such as pino's. Default: warnings and errors go to standard error. */
  logger: option.implementing<Logger>('a logger', 'debug', 'info', 'warn', 'error'),
  /** Serves the console, the API and metrics, as `--http` does: a port, `'HOST:PORT'`, or `{ port, host, token }`. */
  http: option.any<number | string | HttpOptions>(),
  /** The URL of the Valkey or Redis that keeps the spaces. */
  grid: option.text(),
  /** How many partitions the spaces have on the grid. Default: the SLA's number-of-instances, or 1. */
  partitions: option.integer({ min: 1, max: MOST_PARTITIONS }),
  /** The one partition to serve, from 1. Default: all of them. */
  instance: option.integer({ min: 1, max: MOST_PARTITIONS }),
  /** Takes over the entries that a rename has stranded: `container:OLD`, `type:OLD=NEW`, `space:OLD=NEW` or `unit:OLD`. */
  adopt: option.list<string>(),
};

export interface ConfigurationOptions extends OptionsOf<typeof CONFIGURATION_OPTIONS> {}

export interface StartOptions extends OptionsOf<typeof START_OPTIONS> {
  /** @internal With `false`, a stop does not wait for a failing container to recover. */
  readonly waitsForRetries?: boolean;
  /** @internal Which of a partition's backups a supervisor has started this process as, from 1. */
  readonly backupId?: number;
  /** @internal Shared by the units that start together. */
  readonly group?: Group;
  /** @internal Makes its spaces before its other beans, for a unit that needs another which needs it in turn. */
  readonly spacesFirst?: boolean;
  /** @internal What `spaceunit/testing` puts in the place of beans, by their names. */
  readonly replace?: Readonly<Record<string, unknown>>;
}

/** Refuses what is wrong whatever the unit's files say. */
export function checkStartOptions(options: StartOptions): void {
  const settings = readOptions(START_OPTIONS, options, [
    'waitsForRetries',
    'backupId',
    'group',
    'spacesFirst',
    'replace',
  ]);
  const { grid, dataDir } = settings;
  httpSettingsOf(settings.http);
  for (const name of ['partitions', 'instance'] as const) {
    if ((settings[name] ?? 1) > 1 && grid === undefined) throw new OptionError(name, 'above 1 needs a grid');
  }
  if (dataDir !== undefined && dataDir !== false && (typeof dataDir !== 'string' || dataDir === '')) {
    throw new OptionError('dataDir', `must be a folder, or false for memory alone, not ${inspect(dataDir)}`);
  }
  if (grid === undefined) return;
  parseAddress(grid);
  if (dataDir) {
    throw new OptionError('grid', 'cannot be combined with a data directory: the grid keeps the entries');
  }
}

export function settingsOf(root: string, options: StartOptions, sla: ServiceLevel): UnitSettings {
  const { grid, logger = defaultLogger() } = options;
  const { dataDir = grid === undefined && join(root, DEFAULT_DATA_FOLDER) } = options;
  return {
    root,
    classes: checkedClasses(options),
    logger,
    grid,
    group: options.group,
    dataDir: dataDir ? resolve(dataDir) : undefined,
    adoptedUnits: adoptionsOf(options.adopt).flatMap(({ kind, from }) => (kind === 'unit' ? from : [])),
    clusterInfo: Object.freeze(clusterInfoOf(basename(root), options, sla)),
  };
}

function checkedClasses({ classes }: StartOptions): readonly Class[] | undefined {
  const wrong = classes?.findIndex((type) => !isClass(type)) ?? -1;
  if (wrong === -1) return classes;
  throw new OptionError('classes', `must list only classes, not ${inspect(classes?.[wrong])} at index ${wrong}`);
}

function clusterInfoOf(name: string, options: StartOptions, sla: ServiceLevel): ClusterInfo {
  const { grid, partitions, instance = 1, backupId } = options;
  const isAlone = grid === undefined;
  const numberOfBackups = isAlone ? 0 : sla.numberOfBackups;
  const runningNumber = (instance - 1) * (numberOfBackups + 1) + (backupId ?? 0);
  return {
    name,
    schema: isAlone ? undefined : sla.clusterSchema,
    instanceId: instance,
    backupId,
    numberOfInstances: isAlone ? 1 : (partitions ?? sla.numberOfInstances),
    numberOfBackups,
    runningNumber,
    runningNumberOffset1: runningNumber + 1,
    suffix: backupId === undefined ? String(instance) : `${instance}_${backupId}`,
  };
}

/** Makes the default data directory, with a .gitignore that hides it whatever the project's own says. */
export function makeDefaultDataFolder(folder: string): void {
  const ignoreFile = join(folder, '.gitignore');
  try {
    mkdirSync(folder, { recursive: true });
    if (!existsSync(ignoreFile)) writeFileSync(ignoreFile, '*\n');
  } catch (cause) {
    const advice =
      'Name a folder that can be written with --data-dir (dataDir in code), ' +
      'or give up durability with --in-memory (dataDir: false).';
    throw new SpaceUnitError(`Cannot keep the unit's entries in ${folder}: ${messageOf(cause)}. ${advice}`, { cause });
  }
}
