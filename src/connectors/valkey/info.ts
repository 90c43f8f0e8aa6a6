import type { Client } from './client.js';

/** The fields of `INFO`. It tells all that a space has to know of a server's settings, where `CONFIG` is often forbidden. */
export type Info = Readonly<Record<string, string | undefined>>;

export async function readInfo(client: Client, ...sections: string[]): Promise<Info> {
  const info: Record<string, string> = {};
  for (const [, name, value] of (await client.info(...sections)).matchAll(/^(\w+):(.*)/gm)) info[name!] = value!;
  return info;
}

/** The server's `maxmemory-policy`, if that can drop keys. */
export function evictionOf({ maxmemory_policy: policy }: Info): string | undefined {
  return policy === 'noeviction' ? undefined : policy;
}
