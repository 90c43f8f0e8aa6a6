import type { Client } from './client.js';
import { isOutOfMemory, refusesWrites } from './faults.js';

/** What a function may do: add data, which a full server refuses; write whatever the memory; or only read. */
export const MODES = { grow: [], write: ['allow-oom'], read: ['no-writes'] } as const;
export type Mode = keyof typeof MODES;

/** Lua for a server. */
export interface Library {
  /** It has a hash of the code, so that releases can share a server. */
  readonly name: string;
  /** It registers a function `NAME_MODE_STEP` for each mode and step. */
  readonly code: string;
  /** The same as a script for one mode, whose last argument is the step. */
  script(mode: Mode): string;
}

/** Gives the command that runs a step. */
export type Caller = (mode: Mode, step: string, key: string, args: readonly string[]) => [string, string[]];

/**
 * Loads a library into a server that lacks it. That is a write, so a server that is full or refuses writes gets
 * scripts instead, which define all their functions anew at each call.
 */
export async function install(client: Client, library: Library): Promise<Caller> {
  const { name, code } = library;
  try {
    const loaded = (await client.call('FUNCTION', 'LIST', 'LIBRARYNAME', name)) as unknown[];
    if (loaded.length === 0) await client.call('FUNCTION', 'LOAD', 'REPLACE', code);
    return (mode, step, key, args) => ['FCALL', [`${name}_${mode}_${step}`, '1', key].concat(args)];
  } catch (error) {
    if (!isOutOfMemory(error) && !refusesWrites(error)) throw error;
  }
  const hashes = new Map<Mode, string>();
  for (const mode of Object.keys(MODES) as Mode[]) {
    hashes.set(mode, (await client.call('SCRIPT', 'LOAD', library.script(mode))) as string);
  }
  return (mode, step, key, args) => ['EVALSHA', [hashes.get(mode)!, '1', key].concat(args, step)];
}
