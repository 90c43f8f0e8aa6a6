import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ClassTable } from '../class-table.js';
import * as decorators from '../decorators.js';
import { DeploymentError, MOVE_THE_JOB } from '../errors.js';
import { type Host, HOST_KEY, NEEDS_ALL } from './host.js';

interface Package {
  readonly ProcessingUnit: { start: unknown };
  readonly TaskGrid: { readonly prototype: { execute: unknown } };
}

const RUNNING_COPY = new URL('../../index.js', import.meta.url).href;

/** Runs the top level of a bundle in this thread, and enters its classes in a table. */
export async function load(code: string, classes: ClassTable): Promise<void> {
  const needsAll = code.includes(`\n${NEEDS_ALL}\n`);
  const spaceunit = needsAll ? ((await import(RUNNING_COPY)) as Package) : undefined;
  const host: Host = {
    spaceunit: spaceunit ?? decorators,
    register: (module, values) => classes.addAll(module, values),
  };
  Reflect.set(globalThis, Symbol.for(HOST_KEY), host);
  process.setSourceMapsEnabled(true);
  if (!spaceunit) return importText(code);

  // The bundler sees a start in the user's own modules, but not one by way of a package or a subclass.
  const [unit, grid] = [spaceunit.ProcessingUnit, spaceunit.TaskGrid.prototype];
  const originals = [unit.start, grid.execute];
  unit.start = grid.execute = refuseToStart;
  try {
    await importText(code);
  } finally {
    [unit.start, grid.execute] = originals;
  }
}

/** Source maps and `require` need a file. It goes at once, so that a node which is killed leaves none behind. */
async function importText(code: string): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'spaceunit-task-'));
  try {
    writeFileSync(join(folder, 'bundle.mjs'), code);
    await import(pathToFileURL(join(folder, 'bundle.mjs')).href);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function refuseToStart(): never {
  throw new DeploymentError(`its top level starts a unit or runs a task. ${MOVE_THE_JOB}`);
}
