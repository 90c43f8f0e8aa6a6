import { pathToFileURL } from 'node:url';
import type { ClassTable } from '../class-table.js';
import * as decorators from '../decorators.js';
import { DeploymentError } from '../errors.js';
import { type Host, HOST_KEY } from './host.js';

const RUNNING_COPY = new URL('../../index.js', import.meta.url).href;

/** Runs the top level of a bundle in this thread, and enters its classes in a table. */
export async function load(file: string, needsAll: boolean, classes: ClassTable): Promise<void> {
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
    await import(pathToFileURL(file).href);
  } finally {
    unit.start = start;
  }
}

function refuseToStart(): never {
  throw new DeploymentError(
    'its top level would start the program again. Move the task and its jobs to a module that starts nothing.',
  );
}
