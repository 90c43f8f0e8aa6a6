import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter, dirname } from 'node:path';
import { expect } from 'chai';
import { fromCondaForge } from '../support/servers/install.ts';

/** 24.11 stands for the releases of its line that load classes as 20 and 22 do: see src/kernel/loader/register.ts. */
const RELEASES = ['20.19', '22', '24.11', '24', '26'];
const VARIABLE = 'SPACEUNIT_NODES';

const given = process.env[VARIABLE]?.split(delimiter).filter(Boolean) ?? [];

/** The builds of Node.js to try. `find` gives the path of one, and installs it if need be. */
export const LINES =
  given.length > 0
    ? given.map((path) => ({ name: path, find: async () => path }))
    : RELEASES.map((name) => ({
        name,
        find: () => fromCondaForge(`nodejs=${name}`, 'node', `set ${VARIABLE} to the paths of some builds of node`),
      }));

const groups = new Set<number>();

/** Starts a command for which `node` and `npm` are those of one build. Use with `afterEach(killCommands)`. */
export function start(node, cwd, [program, ...args]) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(NODE_|MOCHA_|npm_)/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    PATH: dirname(node) + delimiter + process.env.PATH,
    SPACEUNIT_LOG_FORMAT: 'json',
    npm_config_loglevel: 'error',
    npm_config_update_notifier: 'false',
  };
  const child = spawn(program, args, { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  if (child.pid) groups.add(child.pid);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const closed = once(child, 'close').finally(() => groups.delete(child.pid));

  return {
    child,
    output,
    /** Checks the exit status, and that Node had nothing to say. Gives the standard output. */
    ended: async (expected = 0) => {
      const [status] = await closed;
      const { stdout, stderr } = output;
      expect(status, stderr + stdout).to.equal(expected);
      // Each line of the product's own log is an object. A test runner passes warnings on to its standard output.
      expect(stderr.replace(/^\{.*\}\n/gm, '')).to.equal('');
      expect(stderr + stdout).not.to.match(/\(node:\d+\)/);
      return stdout;
    },
  };
}

export function killCommands() {
  for (const group of groups) process.kill(-group, 'SIGKILL');
  groups.clear();
}
