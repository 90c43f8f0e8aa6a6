import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect } from 'chai';

const MAIN = fileURLToPath(import.meta.resolve('#dist/cli/main.js'));

const children = new Set();

/** Starts the built command in a folder. Use with `afterEach(killChildren)`. */
export function launch(cwd, args, { node = [], env = {}, main = MAIN } = {}) {
  const child = spawn(process.execPath, [...node, main, ...args], {
    cwd,
    env: { ...process.env, SPACEUNIT_LOG_FORMAT: 'text', ...env },
  });
  children.add(child);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  // The command may end without reading all of its input.
  child.stdin.on('error', () => {});
  const ended = once(child, 'close').then(([status]) => ({ status, ...output }));

  /** Waits until either stream has shown a text. */
  function shown(text) {
    return new Promise((resolve, reject) => {
      const check = () => (output.stdout + output.stderr).includes(text) && resolve(output);
      for (const stream of [child.stdout, child.stderr]) stream.on('data', check);
      void ended.then(() => reject(new Error(`"${text}" was not shown:\n${output.stderr}${output.stdout}`)));
      check();
    });
  }
  return { child, ended, shown };
}

/** Runs the command to its end. */
export function spaceunit(cwd, args, { input = '', ...options } = {}) {
  const { child, ended } = launch(cwd, args, options);
  child.stdin.end(input);
  return ended;
}

export function killChildren() {
  for (const child of children) child.kill('SIGKILL');
  children.clear();
}

/** Checks the exit status, and that no stack trace came with it. */
export function expectStatus({ status, stdout, stderr }, expected) {
  expect(status, stderr + stdout).to.equal(expected);
  expect(stderr + stdout).not.to.match(/^\s+at .*:\d+/m);
}
