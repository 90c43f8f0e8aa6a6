import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import type { Library } from '../../../connectors/valkey/servers.js';

/** `overdraw` is `write` for a container, whose commit is what makes room: it runs on a server that is full. */
export type Step =
  | 'acquire'
  | 'barriers'
  | 'beat'
  | 'claim'
  | 'commit'
  | 'deliver'
  | 'forwards'
  | 'ledger'
  | 'lock'
  | 'overdraw'
  | 'parked'
  | 'receive'
  | 'register'
  | 'reindex'
  | 'resign'
  | 'restate'
  | 'rollback'
  | 'scan'
  | 'send'
  | 'serve'
  | 'survey'
  | 'tally'
  | 'types'
  | 'unpark'
  | 'wait'
  | 'walk'
  | 'write';

let built: Library | undefined;

/** The files of `lua/` as one library of server functions. */
export function library(): Library {
  return (built ??= build());
}

function build(): Library {
  const steps = filesIn('steps');
  const body = [...filesIn('shared').values(), ...[...steps.values()].map((step) => `do\n${step}\nend`)].join('\n');
  const name = `spaceunit_${createHash('sha256').update(body).digest('hex').slice(0, 12)}`;
  const register = (alias: string, step = alias): string =>
    `redis.register_function{ function_name = '${name}_${alias}', flags = { ${alias === 'write' ? '' : "'allow-oom'"} },
       callback = function(keys, args) return run(steps.${step}, keys, args) end }`;
  const registrations = [...[...steps.keys()].map((step) => register(step)), register('overdraw', 'write')];
  return { name, code: [`#!lua name=${name}`, body, ...registrations].join('\n') };
}

function filesIn(folder: string): Map<string, string> {
  const url = new URL(`lua/${folder}/`, import.meta.url);
  const files = readdirSync(url).sort();
  return new Map(files.map((file) => [file.replace('.lua', ''), readFileSync(new URL(file, url), 'utf8')]));
}
