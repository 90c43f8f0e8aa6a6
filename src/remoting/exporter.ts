import { getOrAdd, sum } from '../common/collections.js';
import { option, type OptionsOf, readOptions } from '../common/declaration.js';
import { SpaceUnitError } from '../common/errors.js';
import type { EmbeddedSpace } from '../space/api/embedded-space.js';
import type { GigaSpace } from '../space/api/giga-space.js';
import type { Space } from '../space/api/space.js';
import { SpaceDocument } from '../space/entries/space-document.js';
import { TransactionTimeoutError } from '../space/errors.js';
import type { Transaction } from '../space/transactions/transaction.js';
import { sendAnswer } from './answer.js';
import { declared } from './channel.js';
import { Executor } from './executor.js';
import { ANSWER, ANSWER_LEASE, EVENT_REQUEST, type Outcome, type Request, simpleName } from './protocol.js';
import { perform, type Service } from './services.js';
import { describeThrown } from './thrown.js';

export const EXPORTER_OPTIONS = {
  /** Narrows the template that it gives a polling container to the calls of proxies with this interface. */
  templateLookupName: option.text(),
};

const ANSWER_TERMS = { lease: ANSWER_LEASE, mode: 'update-or-write' } as const;

/** The exporters of a unit share one executor for each space. */
const executors = new WeakMap<Space, Executor>();

/** Matches event-driven calls: all, or those of one interface or method. */
export function requestTemplate(lookupName?: string, methodName?: string): SpaceDocument {
  return new SpaceDocument(EVENT_REQUEST.typeName, { lookupName: lookupName && simpleName(lookupName), methodName });
}

/** Serves executor calls on its unit's embedded spaces, and event-driven ones as the listener of a container. */
export class SpaceRemotingServiceExporter {
  readonly #services: Service[] = [];
  readonly #executors: Executor[] = [];
  readonly #lookupName: string | undefined;
  /** The calls whose transaction was rolled back under them. Each is answered so when it comes again. */
  readonly #rolledBack = new Map<string, { outcome: Outcome; deadline: number }>();

  constructor(options: OptionsOf<typeof EXPORTER_OPTIONS>) {
    this.#lookupName = readOptions(EXPORTER_OPTIONS, options).templateLookupName;
  }

  get activity(): number {
    return sum(this.#executors, ({ activity }) => activity);
  }

  addService(service: Service): void {
    if (!this.#services.some(({ bean }) => bean === service.bean)) this.#services.push(service);
  }

  /** Called once it has all its services. */
  addSpace(space: EmbeddedSpace): void {
    const executor = getOrAdd(executors, space, () => new Executor(space));
    executor.services.push(...this.#services.filter(({ bean }) => !executor.services.some((one) => one.bean === bean)));
    this.#executors.push(executor);
  }

  start(): void {
    for (const executor of this.#executors) executor.start();
  }

  async idle(): Promise<void> {
    await Promise.all(this.#executors.map((executor) => executor.idle()));
  }

  async stop(): Promise<void> {
    await Promise.all(this.#executors.map((executor) => executor.stop()));
  }

  getTemplate(): SpaceDocument {
    return requestTemplate(this.#lookupName);
  }

  async onEvent(event: unknown, gigaSpace: GigaSpace, transaction: Transaction): Promise<void> {
    const { space } = gigaSpace;
    declared(space, ANSWER);
    for (const entry of [event].flat()) {
      if (!(entry instanceof SpaceDocument) || entry.typeName !== EVENT_REQUEST.typeName) {
        throw new SpaceUnitError("A service-exporter takes remote calls only. Remove its container's template.");
      }
      const request = (entry as SpaceDocument<Request>).properties;
      const outcome = this.#rolledBack.get(request.id)?.outcome ?? (await this.#perform(request, space, transaction));
      transaction.signal.throwIfAborted();
      // With one clock, it is certain that the caller has given up.
      if (!gigaSpace.store.onGrid && Date.now() > request.deadline) continue;
      // The answer replaces the request in one step, whether or not the service has joined the transaction.
      await sendAnswer(request, outcome, (answer) =>
        transaction.run(() => gigaSpace.write(new SpaceDocument(ANSWER.typeName, { ...answer }), ANSWER_TERMS)),
      );
    }
  }

  /** A `@Transactional` method that throws rolls the container's transaction back, and the answer with it. */
  async #perform(request: Request, space: Space, transaction: Transaction): Promise<Outcome> {
    const remember = (): void => {
      if (transaction.conflicted) return;
      for (const [id, { deadline }] of this.#rolledBack) if (deadline < Date.now()) this.#rolledBack.delete(id);
      const reason = transaction.signal.reason as Error;
      const error = reason instanceof TransactionTimeoutError ? reason : (reason.cause ?? reason);
      this.#rolledBack.set(request.id, { outcome: { thrown: describeThrown(error) }, deadline: request.deadline });
    };
    transaction.signal.addEventListener('abort', remember);
    try {
      return await perform(request, this.#services, space);
    } finally {
      transaction.signal.removeEventListener('abort', remember);
    }
  }
}
