import { randomInt } from 'node:crypto';
import { option, type OptionsOf, readOptions, type SettingsOf } from '../common/declaration.js';
import type { Class } from '../common/decorators.js';
import { OptionError } from '../common/options.js';
import { EmbeddedSpace } from '../space/api/embedded-space.js';
import { GigaSpace } from '../space/api/giga-space.js';
import { currentTransaction } from '../space/transactions/transaction.js';
import { executorChannel } from './channel.js';
import { type Connection, connectionsTo, type Terms } from './connection.js';
import { RemoteAccessError } from './errors.js';
import {
  type RemoteResultReducer,
  type RemoteRoutingHandler,
  SpaceRemotingInvocation,
  SpaceRemotingResult,
} from './invocation.js';
import type { OwnClasses } from './own-classes.js';
import { type Call, EVENT_REQUEST, EXECUTOR_REQUEST, labelOf, type Outcome, simpleName } from './protocol.js';
import { markedPartition, partitionFor } from './routing.js';
import { reviveThrown } from './thrown.js';

export const REMOTE_PROXY_OPTIONS = {
  /** The GigaSpace that carries the calls. */
  gigaSpace: option.instance(GigaSpace).required(),
  /** The class of the service, or a class or an interface that it extends or implements. */
  serviceInterface: option.any<Class | string>().required(),
  /** How many milliseconds a call waits for its answer. */
  timeout: option.milliseconds({ min: 1 }).default(60_000),
  /** Gives the routing value of each call. */
  remoteRoutingHandler: option.implementing<RemoteRoutingHandler>('a routing handler', 'computeRouting'),
};

export const BROADCAST_OPTIONS = {
  /** Runs each call on every partition. */
  broadcast: option.flag().default(false),
  /** Without a reducer, a broadcast gives the first partition's result. If false, it gives an array of all. */
  returnFirstResult: option.flag().default(true),
  /** Makes one result of those of a broadcast. */
  remoteResultReducer: option.implementing<RemoteResultReducer>('a result reducer', 'reduce'),
};

export const EXECUTOR_PROXY_OPTIONS = { ...REMOTE_PROXY_OPTIONS, ...BROADCAST_OPTIONS };

export type ProxyOptions = OptionsOf<typeof EXECUTOR_PROXY_OPTIONS>;
export type ProxyKind = 'executor' | 'event-driven';

export function checkBroadcast(isBroadcast: boolean, hasReducer: boolean): void {
  if (hasReducer && !isBroadcast) throw new OptionError('remoteResultReducer', 'needs broadcast to be true');
}

/** The calling side of one proxy. */
export class RemotingClient {
  readonly lookupName: string;
  /** Absent where only the name of an interface is known. */
  readonly type: Class | undefined;
  /** Rises with each call. */
  activity = 0;
  readonly #waiting = new Set<Promise<unknown>>();
  readonly #settings: SettingsOf<typeof EXECUTOR_PROXY_OPTIONS>;
  readonly #terms: Terms;
  #connections: readonly Connection[] | undefined;
  #turn = randomInt(2 ** 16);
  #hasWarned = false;
  #isClosed = false;

  constructor(
    kind: ProxyKind,
    options: ProxyOptions,
    private readonly ownClasses?: OwnClasses,
  ) {
    const settings = (this.#settings = readOptions(EXECUTOR_PROXY_OPTIONS, options));
    const { serviceInterface: service, timeout, broadcast, remoteResultReducer } = settings;
    checkBroadcast(broadcast, remoteResultReducer !== undefined);
    this.type = typeof service === 'function' ? service : undefined;
    this.lookupName = typeof service === 'string' ? simpleName(service) : (this.type?.name ?? '');
    if (this.lookupName === '') throw new OptionError('serviceInterface', 'must be a class, or the name of one');
    this.#terms = { requestType: kind === 'executor' ? EXECUTOR_REQUEST : EVENT_REQUEST, timeout };
  }

  async invoke(methodName: string, args: readonly unknown[]): Promise<unknown> {
    const call = this.#call(methodName, args);
    this.activity++;
    this.#waiting.add(call);
    try {
      return await call;
    } finally {
      this.#waiting.delete(call);
    }
  }

  /** Also covers a call that nobody awaits. */
  async idle(): Promise<void> {
    while (this.#waiting.size > 0) await Promise.allSettled(this.#waiting);
  }

  /** Ends the calls that are waiting. */
  close(): void {
    this.#isClosed = true;
    const error = new RemoteAccessError(
      `The unit stopped before ${this.lookupName} had answered. The call may or may not have run.`,
    );
    for (const connection of this.#connections ?? []) connection.abandon(this.#terms, error);
  }

  async #call(methodName: string, args: readonly unknown[]): Promise<unknown> {
    const { lookupName } = this;
    const { gigaSpace, broadcast, timeout } = this.#settings;
    const invocation = new SpaceRemotingInvocation(lookupName, methodName, args);
    if (this.#isClosed) throw new RemoteAccessError(`${labelOf(invocation)} was not sent: its unit has stopped`);
    this.#warnOfTransaction(invocation);
    const isExecutor = this.#terms.requestType === EXECUTOR_REQUEST;
    const all = (this.#connections ??= connectionsTo(isExecutor ? executorChannel(gigaSpace.space) : gigaSpace.space));
    const call: Call = { lookupName, methodName, args, deadline: Date.now() + timeout, isRouted: true };
    if (broadcast) return this.#reduce(await Promise.all(all.map((one) => this.#send(one, call))), invocation);

    const routed = this.#routedPartition(invocation, all.length);
    if (routed !== undefined) return resultOf(await this.#send(all[routed]!, call));
    const outcome = await this.#send(all[this.#anyPartition(all.length)]!, { ...call, isRouted: false });
    if (outcome.redirect === undefined) return resultOf(outcome);
    // The arguments are those that were sent, whatever the caller has done to its own since.
    const again = { ...call, args: outcome.value as unknown[] };
    return resultOf(await this.#send(all[outcome.redirect]!, again, Math.max(1, call.deadline - Date.now())));
  }

  async #send(connection: Connection, call: Call, timeout?: number): Promise<Outcome> {
    const outcome = await connection.send(call, this.#terms, timeout);
    await this.ownClasses?.applyTo(outcome.value);
    return outcome;
  }

  #routedPartition(invocation: SpaceRemotingInvocation, partitions: number): number | undefined {
    const routing = this.#settings.remoteRoutingHandler?.computeRouting(invocation);
    if (routing != null) return partitionFor(routing, invocation, partitions);
    return this.type && markedPartition(this.type, invocation, partitions);
  }

  #anyPartition(partitions: number): number {
    const { space, clustered } = this.#settings.gigaSpace;
    return space instanceof EmbeddedSpace && !clustered ? space.instance - 1 : this.#turn++ % partitions;
  }

  #reduce(outcomes: readonly Outcome[], invocation: SpaceRemotingInvocation): unknown {
    const { remoteResultReducer: reducer, returnFirstResult } = this.#settings;
    if (!reducer) {
      const values = outcomes.map(resultOf);
      return returnFirstResult ? values[0] : values;
    }
    const results = outcomes.map(
      ({ value, thrown }, at) => new SpaceRemotingResult(at + 1, value, thrown && (reviveThrown(thrown) as Error)),
    );
    return reducer.reduce(results, invocation);
  }

  /** In GigaSpaces the service would join such a transaction. */
  #warnOfTransaction(invocation: SpaceRemotingInvocation): void {
    const { transactionManager, space } = this.#settings.gigaSpace;
    if (this.#hasWarned || !transactionManager || currentTransaction()?.terms.manager !== transactionManager) return;
    this.#hasWarned = true;
    space.logger.warn(
      { space: space.name },
      `${labelOf(invocation)} was called in a transaction, which a remote call does not join: a rollback will not undo it`,
    );
  }
}

function resultOf({ value, thrown }: Outcome): unknown {
  if (thrown) throw reviveThrown(thrown);
  return value;
}
