import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, existsSync } from 'node:fs';
import { delimiter, join, relative, resolve } from 'node:path';
import { writeUnit } from '../support/unit.ts';

export const REPOSITORY = resolve(import.meta.dirname, '../..');

const COMPILERS = ['cc', 'c++', 'gcc', 'g++', 'clang', 'clang++', 'make', 'cmake', 'cargo'];
const traps = writeUnit(
  undefined,
  Object.fromEntries(COMPILERS.map((name) => [name, '#!/bin/sh\ntouch "$0.used"\nexit 1\n'])),
);
for (const name of COMPILERS) chmodSync(join(traps, name), 0o755);

export const usedCompilers = () => COMPILERS.filter((name) => existsSync(join(traps, `${name}.used`)));

/** Where `npm link` puts commands. */
export const GLOBAL_PREFIX = writeUnit(undefined, { 'lib/.keep': '' });

/** A user's environment: nothing in it leads to this checkout, and every compiler fails. */
const ENVIRONMENT = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_.*prefix)/.test(name)),
  ),
  PATH: [
    traps,
    join(GLOBAL_PREFIX, 'bin'),
    ...process.env.PATH.split(delimiter).filter((folder) => !folder.endsWith('.bin')),
  ].join(delimiter),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
};

const running = new Set<number>();

/** Starts a shell command. Use with `afterEach(killShells)`. */
export function startShell(cwd, command, env = {}) {
  const child = spawn('bash', ['-c', command], {
    cwd,
    env: { ...ENVIRONMENT, ...env },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  running.add(child.pid);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (output += text));
  const ended = once(child, 'close').then(([status]) => {
    running.delete(child.pid);
    return { status, output };
  });
  return { ended, output: () => output, interrupt: () => process.kill(-Number(child.pid), 'SIGINT') };
}

/** Runs a shell command that must succeed, and gives its output. */
export async function shell(cwd, command, env = {}) {
  const { status, output } = await startShell(cwd, command, env).ended;
  if (status !== 0) throw new Error(`"${command}" ended with ${status}:\n${output}`);
  return output;
}

export function killShells() {
  for (const group of running) process.kill(-group, 'SIGKILL');
  running.clear();
}

/** The working tree as a new git repository, so that its builds do not disturb the `dist` that other tests run. */
export async function copyOfCheckout() {
  const copy = join(writeUnit(undefined), 'checkout');
  const filter = (path) => !['.git', 'dist', 'node_modules'].includes(relative(REPOSITORY, path));
  cpSync(REPOSITORY, copy, { recursive: true, filter });
  await commitAll(copy);
  return copy;
}

export async function commitAll(folder) {
  const identity = '-c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false';
  await shell(folder, `git init -q && git add -A && git ${identity} commit -q --no-verify -m Copy`);
}
