import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { TaskGrid } from 'spaceunit';
import { importModule } from '#dist/kernel/loader/register.js';
import { parseAddress } from '#dist/connectors/valkey/address.js';
import { TaskNode } from '#dist/tasks/grid/task-node.js';
import { recordingLogger, startUnit, stopUnits, writeUnit } from '../support/unit.ts';

export { failureOf, until } from '../events/rig.ts';

export const SECRET = 'a secret for these tests alone';

const started = [];

/** A node within the test's process. It is stopped by `stopAll`. */
export async function startNode(url, name, options = {}) {
  const logger = recordingLogger();
  const settings = { name, secret: SECRET, threads: 1, shutdownTimeout: 0, logger, ...options };
  const node = await TaskNode.start({ address: parseAddress(url), ...settings });
  started.push(() => node.stop());
  return Object.assign(node, { log: logger.lines });
}

export function newGrid(options = {}) {
  const logger = recordingLogger();
  const grid = new TaskGrid({ secret: SECRET, threads: 1, shutdownTimeout: 0, logger, ...options });
  started.push(() => grid.destroy());
  return Object.assign(grid, { log: logger.lines });
}

/** A unit with a task grid of two threads: its own, or those of a node if there is a `url`. */
export async function startTaskUnit(url, files = {}, attributes = '') {
  const name = randomUUID();
  const xml = `<os-core:task-grid id="grid" name="${name}" threads="2" secret="\${secret}" ${attributes}/>`;
  const node = url && (await startNode(url, name, { threads: 2 }));
  const unit = await startUnit(xml, files, { grid: url, properties: { secret: SECRET } });
  const stop = () => unit.stop().then(() => node?.stop());
  return { grid: unit.getBean('grid'), root: unit.root, stop, load: (file) => importModule(`./${file}`, unit.root) };
}

export async function stopAll() {
  await stopUnits();
  await Promise.all(started.splice(0).map((stop) => stop()));
}

/** A file to which jobs and resources in any process add lines. `code` declares `note(line)` for them. */
export function newJournal() {
  const file = join(writeUnit(undefined), 'journal');
  return {
    file,
    code: `import { appendFileSync } from 'node:fs';
      const note = (line) => appendFileSync(${JSON.stringify(file)}, line + '\\n');`,
    lines: () => (existsSync(file) ? readFileSync(file, 'utf8').trimEnd().split('\n') : []),
  };
}
