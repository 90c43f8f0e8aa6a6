import { statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Diagnostics } from '../common/diagnostic.js';
import { loadConfiguration, type Configuration, type LoadOptions } from '../config/load-configuration.js';
import { spellLike } from '../config/resources.js';

/** Reads a unit's file, and with it the `sla.xml` that lies beside it or in the unit's root. */
export async function loadUnit(file: string, options: LoadOptions, diagnostics: Diagnostics): Promise<Configuration> {
  const configuration = await loadConfiguration(file, options, diagnostics);
  const slaFile = [dirname(resolve(file)), options.root]
    .map((folder) => join(folder, 'sla.xml'))
    .find((path) => statSync(path, { throwIfNoEntry: false }));
  const read = [file, ...configuration.elements.map(({ location }) => location.file)].map((path) => resolve(path));
  if (options.schemaOnly || slaFile === undefined || read.includes(slaFile)) return configuration;
  const { elements } = await loadConfiguration(spellLike(file, slaFile), options, diagnostics);
  return { ...configuration, elements: [...configuration.elements, ...elements] };
}
