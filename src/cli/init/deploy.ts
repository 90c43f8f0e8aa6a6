import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { readOptions, subset } from '../../common/declaration.js';
import { findUnit } from '../../config/find-unit.js';
import { CONTAINER_OPTIONS } from '../../events/containers/container-options.js';
import { optionsOf } from '../../namespaces/built-in-options.js';
import type { ConfigurationOptions } from '../../unit/options.js';
import { planToStart } from '../../unit/plan-unit.js';
import { print } from '../terminal.js';
import { productionFiles, serviceNameOf, type Target } from './production.js';

/** The placeholders of `init` whose default is in the unit's folder, which a new version replaces. */
const OWN_FILES = [
  ['${archive.file:events.db}', 'ARCHIVE_FILE', 'events.db'],
  ['${archive.url:archive}', 'ARCHIVE_URL', 'archive'],
] as const;

export const USUAL_SHUTDOWN_TIMEOUT = readOptions(subset(CONTAINER_OPTIONS, 'shutdownTimeout'), {}).shutdownTimeout;

/** Whether it is set in XML or by a decorator. */
export async function longestShutdownTimeout(folder: string, options: ConfigurationOptions): Promise<number> {
  const { registry } = await planToStart(folder, options);
  const stated = [...registry.withInnerBeans()].map((bean) => optionsOf(bean)?.known('shutdownTimeout'));
  return Math.max(USUAL_SHUTDOWN_TIMEOUT, ...stated.filter((timeout) => typeof timeout === 'number'));
}

/** Adds the files that the unit lacks. */
export function writeProductionFiles(folder: string, targets: readonly Target[], shutdownTimeout: number): void {
  const configuration = readFileSync(findUnit(folder).file, 'utf8');
  const own = OWN_FILES.filter(([placeholder]) => configuration.includes(placeholder));
  const files = productionFiles(targets, {
    name: serviceNameOf(basename(resolve(folder))),
    shutdownTimeout,
    files: Object.fromEntries(own.map(([, variable, path]) => [variable, path])),
  });
  const kept = Object.keys(files).filter((name) => existsSync(join(folder, name)));
  const written = Object.keys(files).filter((name) => !kept.includes(name));
  for (const name of written) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), files[name]!, { flag: 'wx' });
  }
  if (written.length > 0) print(`Wrote ${written.join(', ')} in ${resolve(folder)}`);
  if (kept.length > 0) print(`Left as it was: ${kept.join(', ')}.`);

  const origin = originOfSpaceunit(folder);
  if (/^file:(\/|\.\.|[A-Za-z]:)/.test(origin)) {
    print(`spaceunit comes from ${origin}, which an image or a server does not have. Put a copy in the unit's folder:`);
    print(`npm install "./$(npm pack --silent --ignore-scripts ./node_modules/spaceunit)"`);
  }
}

function originOfSpaceunit(folder: string): string {
  const file = join(folder, 'package.json');
  if (!existsSync(file)) return '';
  const { dependencies } = JSON.parse(readFileSync(file, 'utf8')) as { dependencies?: Record<string, string> };
  return dependencies?.spaceunit ?? '';
}
