import type { Database } from '../database.js';

/** A folder or a bucket. Paths have slashes. A file appears whole or not at all, and is durable when its call resolves. */
export interface Storage extends Database {
  /** For a path that nobody else writes, unless with the same content. */
  put(path: string, content: readonly Uint8Array[], signal?: AbortSignal): Promise<void>;
  /** Resolves to false, having changed nothing, if the path is taken. */
  putIfAbsent(path: string, content: Uint8Array): Promise<boolean>;
  readText(path: string): Promise<string>;
  /** The names in a folder, sorted, of which it may give only the first. There are none if the folder is missing. */
  list(folder: string): Promise<string[]>;
  remove(path: string): Promise<void>;
}

/** Names under which the greatest number is listed first. */
export const descending = {
  nameOf: (number: number): string => String(Number.MAX_SAFE_INTEGER - number).padStart(16, '0'),
  numberOf: (name: string): number => Number.MAX_SAFE_INTEGER - Number.parseInt(name, 10),
  /** Leaves out what other programs drop into folders. */
  isName: (name: string): boolean => /^\d{16}(\.json)?$/.test(name),
};
