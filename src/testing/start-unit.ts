import { fileURLToPath } from 'node:url';
import type { StartOptions } from '../unit/options.js';
import { ProcessingUnit } from '../unit/processing-unit.js';

export interface TestOptions extends StartOptions {
  /** Objects to use in place of beans, by bean name. The originals are checked, but never made. */
  readonly replace?: Readonly<Record<string, unknown>>;
}

/**
 * Starts the unit at a `pu.xml` or in a folder as `ProcessingUnit.start` does, with some of its beans replaced. Its
 * spaces are in memory, unless it is given a `dataDir` or a `grid`, and its stop does not wait for a failing handler.
 */
export function startUnit(path: string | URL, options: TestOptions = {}): Promise<ProcessingUnit> {
  const { dataDir = false } = options;
  return ProcessingUnit.start(path instanceof URL ? fileURLToPath(path) : path, {
    waitsForRetries: false,
    ...options,
    dataDir,
  });
}
