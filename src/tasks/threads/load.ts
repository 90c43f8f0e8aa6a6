import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ClassTable } from '../class-table.js';
import * as decorators from '../decorators.js';
import { DeploymentError } from '../errors.js';
import { type Host, HOST_KEY, NEEDS_ALL } from './host.js';

const RUNNING_COPY = new URL('../../index.js', import.meta.url).href;

/** Runs the top level of a bundle in this thread, and enters its classes in a table. */
export async function load(code: string, classes: ClassTable): Promise<void> {
  const needsAll = code.includes(`\n${NEEDS_ALL}\n`);
  const spaceunit = needsAll ? ((await import(RUNNING_COPY)) as { ProcessingUnit: { start: unknown } }) : undefined;
  const host: Host = {
    spaceunit: spaceunit ?? decorators,
    register: (module, values) => classes.addAll(module, values),
  };
  Reflect.set(globalThis, Symbol.for(HOST_KEY), host);
  process.setSourceMapsEnabled(true);

  // The bundler sees a start in a module's own text, but not one by way of another module.
  const unit = spaceunit?.ProcessingUnit ?? { start: undefined };
  const { start } = unit;
  unit.start = refuseToStart;
  try {
    await importText(code);
  } finally {
    unit.start = start;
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
  throw new DeploymentError(
    'its top level would start the program again. Move the task and its jobs to a module that starts nothing.',
  );
}
