import { messageOf } from '../common/errors.js';
import type { Logger } from '../common/logger.js';
// The console is the one layer above that a unit reaches, and it is loaded only when it is asked for.
// oxlint-disable-next-line no-restricted-imports
import type { EmbeddedConsole } from '../console/embedded-console.js';
import type { HttpSettings, RequestHandler } from './http.js';
import type { ProcessingUnit } from './processing-unit.js';

interface Subject {
  readonly name: string;
  readonly logger: Logger;
  readonly units: readonly ProcessingUnit[];
}

/** The console of units that code has started. Its port and its request handler share one state, such as pauses. */
export class UnitConsole {
  url: string | undefined;
  phase: 'starting' | 'ready' | 'stopping' | 'stopped' = 'starting';
  readonly startedAt = new Date();
  #loading: Promise<EmbeddedConsole> | undefined;
  #loaded: EmbeddedConsole | undefined;

  constructor(
    readonly subject: Subject,
    readonly http: HttpSettings,
  ) {}

  readonly handle: RequestHandler = (request, response, mount) => {
    this.#load()
      .then((loaded) => loaded.answer(request, response, typeof mount === 'object' ? mount : {}))
      .catch((error: unknown) => {
        this.subject.logger.error({ err: error }, `The console cannot answer: ${messageOf(error)}`);
        if (!response.headersSent) response.writeHead(500);
        response.end();
      });
  };

  /** Checks the token, and listens if it has an address. */
  async open(): Promise<void> {
    this.url = await (await this.#load()).listen();
  }

  enter(phase: UnitConsole['phase']): void {
    this.phase = phase;
    this.#loaded?.followPhase();
  }

  async close(): Promise<void> {
    this.enter('stopped');
    await this.#loaded?.close();
  }

  #load(): Promise<EmbeddedConsole> {
    // oxlint-disable-next-line no-restricted-imports
    return (this.#loading ??= import('../console/embedded-console.js').then(
      ({ EmbeddedConsole }) => (this.#loaded = new EmbeddedConsole(this)),
    ));
  }
}
