import { type ChildProcess, fork, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { REAL_ENVIRONMENT } from '../env-file.js';

/** The spaceunit command in a process of its own, since a process cannot load a changed module again. */
export class ChildCommand {
  /** Resolves to the exit status. */
  readonly ended: Promise<number>;
  readonly #child: ChildProcess;

  constructor(args: readonly string[], { captured = false } = {}) {
    const stdio: StdioOptions = captured
      ? ['ignore', 'pipe', 'ignore', 'ipc']
      : ['ignore', 'inherit', 'inherit', 'ipc'];
    // In a process group of its own, or it would get a Ctrl-C twice, and take the second for an order to exit at once.
    this.#child = fork(new URL('./child-main.js', import.meta.url), args, {
      detached: true,
      stdio,
      env: REAL_ENVIRONMENT,
    });
    this.ended = once(this.#child, 'exit').then(([status]) => (status as number | null) ?? 1);
  }

  get isRunning(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  /** Whether it was told to stop while it ran. */
  get wasStopped(): boolean {
    return this.#child.killed;
  }

  /** All its standard output, if that is captured. */
  output(): Promise<string> {
    return text(this.#child.stdout!);
  }

  /** Asks for a stop in order, once. */
  stop(): Promise<number> {
    if (this.isRunning && !this.wasStopped) this.#child.kill('SIGTERM');
    return this.ended;
  }
}
