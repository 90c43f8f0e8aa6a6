import 'reflect-metadata';
import { register } from 'node:module';
import { pathToFileURL } from 'node:url';
import type { HookData } from './hooks.js';

let registered = false;

/**
 * Lets this thread import TypeScript and decorated JavaScript. The hooks touch only what `importModule` loads and
 * what that imports in turn, unless `everything` hands them the whole program.
 */
export function registerLoader({ everything = false } = {}): void {
  if (registered) return;
  registered = true;
  process.setSourceMapsEnabled(true);
  register<HookData>('./hooks.js', import.meta.url, { data: { everything } });
}

/** Imports a user's module, as a file in `folder` would. */
export async function importModule(specifier: string, folder: string): Promise<Record<string, unknown>> {
  registerLoader();
  const request = new URLSearchParams({ specifier, parentURL: pathToFileURL(`${folder}/`).href });
  return (await import(`spaceunit-module:?${request.toString()}`)) as Record<string, unknown>;
}
