import keySlot from 'cluster-key-slot';

/** The version of the keys and records. */
export const FORMAT = 2;
/** It has the same keys, and `4-migration.lua` adds what it lacks. */
export const OLDER_FORMAT = 1;

const SLOTS = 16_384;

/** Where a space says which format and how many partitions it has. */
export function spaceKey(name: string): string {
  return `spaceunit:{${encodeURIComponent(name)}}`;
}

/** The last number of the hash tag puts each partition in its own share of the slots, so a cluster fills evenly. */
export function partitionPrefix(name: string, partition: number, partitions: number): string {
  for (let salt = 0; ; salt++) {
    const prefix = `spaceunit:1:{${encodeURIComponent(name)}:${partition + 1}:${salt}}:`;
    if (Math.floor((keySlot(prefix) * partitions) / SLOTS) === partition) return prefix;
  }
}
