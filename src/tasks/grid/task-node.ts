import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../common/errors.js';
import { settlesWithin } from '../../common/timeout.js';
import type { Consumer } from '../../connectors/task-broker.js';
import { NODE_NAME } from '../threads/deployment.js';
import { ThreadExecutor } from '../threads/thread-executor.js';
import { CLOSE_TIMEOUT, connectToGrid, type GridClient, type GridOptions, newId } from './grid-client.js';
import type { BatchRequest, NodeInfo, Reply } from './protocol.js';
import { ReplayGuard } from './replay-guard.js';
import { RequestRunner } from './request-runner.js';

interface TaskNodeOptions extends GridOptions {
  readonly threads: number;
  /** How long a stop waits for running jobs, in milliseconds. */
  readonly shutdownTimeout: number;
}

/** How often a node says that it lives and reads its notices, in milliseconds. */
const HEARTBEAT_INTERVAL = 200;

/** A bare worker: it takes signed requests from the queue, and gets their code from the grid. */
export class TaskNode {
  readonly #info: NodeInfo;
  readonly #record: Buffer;
  readonly #replayGuard: ReplayGuard;
  readonly #executor: ThreadExecutor;
  readonly #runner: RequestRunner;
  readonly #consumer: Consumer;
  #state: 'serving' | 'leaving' | 'gone' = 'serving';
  #stopping: Promise<void> | undefined;

  private constructor(
    private readonly grid: GridClient,
    private readonly options: TaskNodeOptions,
  ) {
    const { threads, logger, address } = options;
    this.#info = { id: newId(), name: NODE_NAME, threads };
    this.#record = grid.signer.sign('member', this.#info);
    this.#replayGuard = new ReplayGuard(this.#info.id);
    this.#executor = new ThreadExecutor(threads, logger);
    this.#runner = new RequestRunner(grid, this.#executor);
    this.#consumer = grid.broker.consume({
      concurrency: threads,
      lease: address.primaryLease,
      handle: (signed, isRedelivered) => this.#handle(signed, isRedelivered),
      onError: (error) => logger.debug({}, grid.servers.explain(error).message),
    });
  }

  static async start(options: TaskNodeOptions): Promise<TaskNode> {
    const node = new TaskNode(await connectToGrid(options), options);
    try {
      await node.#register();
    } catch (error) {
      await node.stop();
      throw node.grid.servers.explain(error);
    }
    void node.#sendHeartbeats();
    const threads = options.threads === 1 ? '1 thread' : `${options.threads} threads`;
    options.logger.info({}, `Ready: ${node.#info.name} has joined ${node.grid.label}, with ${threads}`);
    return node;
  }

  /** Takes no more requests, lets those that run finish or hands them back, and undeploys everything. */
  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop());
  }

  async #handle(signed: Buffer, isRedelivered: boolean): Promise<void> {
    const request = this.grid.signer.verify('order', signed);
    if (!request) return this.grid.servers.warn("Refused a job that is not signed with the grid's secret");
    // Its caller decides whether it runs again, and with which other jobs.
    const answer = isRedelivered ? ({ kind: 'lost', reason: 'its node died' } as const) : await this.#run(request);
    if (answer) this.#runner.reply(request.caller, { order: request.id, node: this.#info, answer });
  }

  async #run(request: BatchRequest): Promise<Reply['answer'] | undefined> {
    const verdict = this.#replayGuard.check(request);
    if (verdict === 'repeated') this.grid.servers.warn('Refused a job that has been here before');
    if (verdict !== 'admitted') return verdict === 'repeated' ? undefined : { kind: verdict };
    return this.#runner.run(request).catch((error: unknown) => ({
      kind: 'failed',
      message: `${request.release.name} could not be deployed on ${this.#info.name}: ${messageOf(error)}`,
    }));
  }

  #register(): Promise<void> {
    return this.grid.broker.addNode(this.#record, this.options.address.primaryLease);
  }

  async #sendHeartbeats(): Promise<void> {
    const { logger, address } = this.options;
    const pause = Math.min(HEARTBEAT_INTERVAL, address.primaryLease / 3);
    for (let position: string | undefined; this.#state !== 'gone'; await sleep(pause, undefined, { ref: false })) {
      const exchange = Promise.all([this.grid.broker.notices(position), this.#register()]);
      const isLate = !(await settlesWithin(address.primaryLease, exchange));
      if (isLate && this.#state === 'serving') logger.warn({}, `Waiting for ${this.grid.label}, which does not answer`);
      const [notices = []] = await exchange.catch(() => []);
      if (isLate && this.#state === 'serving') logger.info({}, `Back on ${this.grid.label}`);
      position = notices.at(-1)?.position ?? position;
      for (const { data } of notices) {
        const notice = this.grid.signer.verify('notice', data);
        if (!notice || this.#replayGuard.check(notice) !== 'admitted') continue;
        if ('cancel' in notice) this.#runner.cancel(notice.cancel);
        else void this.#executor.undeploy(notice.undeploy);
      }
    }
  }

  async #stop(): Promise<void> {
    this.#state = 'leaving';
    // It stays on the list of nodes meanwhile, so that callers wait for the jobs that it still has.
    const isReachable = await settlesWithin(CLOSE_TIMEOUT, this.grid.broker.ping());
    const closed = this.#consumer.close(!isReachable);
    if (!isReachable || !(await settlesWithin(this.options.shutdownTimeout, closed))) {
      this.#runner.abortAll();
      await settlesWithin(CLOSE_TIMEOUT, closed);
    }
    this.#state = 'gone';
    if (isReachable) await settlesWithin(CLOSE_TIMEOUT, this.grid.broker.removeNode(this.#record));
    this.grid.broker.close();
    await this.#executor.close();
  }
}
