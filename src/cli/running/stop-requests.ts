import type { Logger } from '../../common/logger.js';
import { explain } from '../wording.js';

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;
/** On a terminal, one Ctrl-C arrives twice within this many milliseconds if npm passes its own on. */
const ECHO = 100;

/** Turns signals, and errors that nothing has caught, into a request to stop in order. */
export class StopRequests {
  readonly signal: AbortSignal;
  crashed = false;
  #firstSignalAt: number | undefined;
  readonly #controller = new AbortController();

  constructor(
    private readonly logger: Logger,
    { signals = SIGNALS, alsoOn }: { signals?: readonly NodeJS.Signals[]; alsoOn?: AbortSignal } = {},
  ) {
    this.signal = alsoOn ? AbortSignal.any([this.#controller.signal, alsoOn]) : this.#controller.signal;
    for (const name of signals) process.on(name, () => this.#signalled(name));
    process.on('uncaughtException', (error) => {
      logger.error({ err: error }, `Stopping, as nothing caught this error: ${explain(error)}`);
      this.fail();
    });
  }

  /** Requests a stop after which the run counts as failed. */
  fail(): void {
    this.crashed = true;
    this.#controller.abort();
  }

  /** Keeps the process alive until a stop is requested. */
  async requested(): Promise<void> {
    if (this.signal.aborted) return;
    const keepAlive = setInterval(() => {}, 60_000);
    await new Promise((resolve) => this.signal.addEventListener('abort', resolve));
    clearInterval(keepAlive);
  }

  #signalled(name: NodeJS.Signals): void {
    if (this.#firstSignalAt === undefined) {
      this.#firstSignalAt = performance.now();
      this.logger.info({ signal: name }, `Stopping on ${name}. A second signal exits at once.`);
      this.#controller.abort();
    } else if (!process.stderr.isTTY || performance.now() - this.#firstSignalAt > ECHO) {
      this.logger.error({ signal: name }, `Exiting at once on ${name}. Entries that are only in memory are lost.`);
      process.exit(1);
    }
  }
}
