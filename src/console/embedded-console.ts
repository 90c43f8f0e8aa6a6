import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Mount } from '../unit/http.js';
import type { UnitConsole } from '../unit/unit-console.js';
import { ConsoleServer, serviceOf } from './console-server.js';
import { dispatch, type Service } from './http/dispatch.js';
import { localSite, NOWHERE } from './site.js';
import { UnitController } from './unit-controller.js';

/** Serves a unit that an application has started: on a port of its own, in the application's server, or both. */
export class EmbeddedConsole {
  readonly #service: Service;
  #server: ConsoleServer | undefined;

  constructor(private readonly owner: UnitConsole) {
    const { name, logger } = owner.subject;
    this.#service = serviceOf(new UnitController(name, owner.startedAt), owner.http.token, logger);
    this.followPhase();
  }

  /** Resolves to its URL, if it has an address. */
  async listen(): Promise<string | undefined> {
    const { address } = this.owner.http;
    if (address) this.#server = await ConsoleServer.serve(this.#service, address, 'the option http');
    return this.#server?.url;
  }

  answer(incoming: IncomingMessage, response: ServerResponse, mount: Mount): Promise<void> {
    return dispatch(incoming, response, this.#service, mount);
  }

  followPhase(): void {
    const { phase, subject } = this.owner;
    const { controller } = this.#service;
    controller.phase = phase === 'stopped' ? 'stopping' : phase;
    if (phase === 'ready') controller.site = localSite(...subject.units);
    if (phase === 'stopped') controller.site = NOWHERE;
  }

  async close(): Promise<void> {
    await this.#server?.close();
  }
}
