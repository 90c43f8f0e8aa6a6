import { setTimeout as sleep } from 'node:timers/promises';
import { type Job, Worker } from 'bullmq';
import { messageOf } from '../../common/errors.js';
import { Deployments } from '../threads/deployments.js';
import { nodeName } from '../threads/local.js';
import { Admission } from './admission.js';
import { atMost } from './at-most.js';
import { Board, type BoardOptions, newId, QUEUE } from './board.js';
import { LONGEST_BLOCK } from './connection.js';
import { OrderRunner } from './order-runner.js';
import type { Member, Order, Reply } from './protocol.js';

interface TaskNodeOptions extends BoardOptions {
  readonly threads: number;
  /** How long a stop waits for running jobs, in milliseconds. */
  readonly shutdownTimeout: number;
}

/** How often a node says that it lives and reads its notices, in milliseconds. */
const BEAT = 200;
/** How long a stop waits for a server that does not answer, in milliseconds. */
const FAREWELL = 2000;

/** A bare worker: it takes signed orders from the queue, and gets their code from the grid. */
export class TaskNode {
  readonly #member: Member;
  readonly #announcement: Buffer;
  readonly #admission: Admission;
  readonly #deployments: Deployments;
  readonly #runner: OrderRunner;
  readonly #worker: Worker;
  #state: 'serving' | 'leaving' | 'gone' = 'serving';
  #stopping: Promise<void> | undefined;

  private constructor(
    private readonly board: Board,
    private readonly options: TaskNodeOptions,
  ) {
    const { threads, logger, address } = options;
    const { id, name } = (this.#member = { id: newId(), name: nodeName(), threads });
    this.#announcement = board.seal.close('member', this.#member);
    this.#admission = new Admission(id);
    this.#deployments = new Deployments({ node: name, threads, logger });
    this.#runner = new OrderRunner(board, this.#deployments, name);
    this.#worker = new Worker(QUEUE, (job) => this.#process(job), {
      connection: board.client,
      prefix: board.prefix,
      concurrency: threads,
      lockDuration: address.primaryLease,
      stalledInterval: Math.ceil(address.primaryLease / 3),
      // The caller counts the attempts.
      maxStalledCount: 1000,
      drainDelay: LONGEST_BLOCK,
      runRetryDelay: BEAT,
      removeOnComplete: { count: 0 },
      removeOnFail: { count: 0 },
    });
    this.#worker.on('error', (error) => logger.debug({}, board.servers.explain(error).message));
  }

  static async start(options: TaskNodeOptions): Promise<TaskNode> {
    const node = new TaskNode(await Board.open(options), options);
    try {
      await node.#announce();
    } catch (error) {
      await node.stop();
      throw node.board.servers.explain(error);
    }
    void node.#beat();
    const threads = options.threads === 1 ? '1 thread' : `${options.threads} threads`;
    options.logger.info({}, `Ready: ${node.#member.name} has joined ${node.board.label}, with ${threads}`);
    return node;
  }

  /** Takes no more orders, lets those that run finish or hands them back, and undeploys everything. */
  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop());
  }

  async #process({ data, stalledCounter }: Job<unknown>): Promise<void> {
    const order = typeof data === 'string' ? this.board.seal.open('order', Buffer.from(data, 'base64')) : undefined;
    if (!order) return this.board.servers.warn("Refused a job that is not signed with the grid's secret");
    // Its caller decides whether it runs again, and in what company.
    const answer =
      stalledCounter > 0 ? ({ kind: 'lost', reason: 'its node died' } as const) : await this.#answer(order);
    // Not awaited: BullMQ removes the order through the same connection, and so after this. A caller notices a loss.
    if (answer) this.board.reply(order.caller, { order: order.id, node: this.#member, answer }).catch(() => {});
  }

  async #answer(order: Order): Promise<Reply['answer'] | undefined> {
    const verdict = this.#admission.judge(order);
    if (verdict === 'repeated') this.board.servers.warn('Refused a job that has been here before');
    if (verdict !== 'admitted') return verdict === 'repeated' ? undefined : { kind: verdict };
    return this.#runner.run(order).catch((error: unknown) => ({
      kind: 'failed',
      message: `${order.release.name} could not be deployed on ${this.#member.name}: ${messageOf(error)}`,
    }));
  }

  #announce(): Promise<void> {
    return this.board.announce(this.#announcement, this.options.address.primaryLease);
  }

  async #beat(): Promise<void> {
    const { logger, address } = this.options;
    const pause = Math.min(BEAT, address.primaryLease / 3);
    for (let position = '0'; this.#state !== 'gone'; await sleep(pause, undefined, { ref: false })) {
      const exchange = Promise.all([this.board.notices(position), this.#announce()]);
      const isLate = !(await atMost(address.primaryLease, exchange));
      if (isLate && this.#state === 'serving')
        logger.warn({}, `Waiting for ${this.board.label}, which does not answer`);
      const [notices = []] = await exchange.catch(() => []);
      if (isLate && this.#state === 'serving') logger.info({}, `Back on ${this.board.label}`);
      position = notices.at(-1)?.position ?? position;
      for (const { notice } of notices) {
        if (!notice || this.#admission.judge(notice) !== 'admitted') continue;
        if ('cancel' in notice) this.#runner.cancel(notice.cancel);
        else void this.#deployments.undeploy(notice.undeploy);
      }
    }
  }

  async #stop(): Promise<void> {
    this.#state = 'leaving';
    // It stays on the roster meanwhile, so that callers wait for the jobs that it still has.
    const isReachable = await atMost(FAREWELL, this.board.client.ping());
    const closed = this.#worker.close(!isReachable);
    if (!(await atMost(isReachable ? this.options.shutdownTimeout : 0, closed)) || !isReachable) {
      this.#runner.handBack();
      await atMost(FAREWELL, closed);
    }
    this.#state = 'gone';
    if (isReachable) await atMost(FAREWELL, this.board.withdraw(this.#announcement));
    this.board.close();
    await this.#deployments.close();
  }
}
