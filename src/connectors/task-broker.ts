/**
 * The server between the callers and the nodes of one task grid. It carries bytes, which `tasks` signs and checks.
 * Times are in milliseconds.
 *
 * All methods fail alike. In an outage a call waits and is sent again, so it may take effect twice, and whoever needs a
 * time limit sets one. A rejection means that the server has refused the call, or that the broker has been closed.
 */
export interface TaskBroker {
  /** A node calls it at each heartbeat. The record is listed until `ttl` after the latest call. */
  addNode(record: Buffer, ttl: number): Promise<void>;
  /** A node calls it as it stops. */
  removeNode(record: Buffer): Promise<void>;
  /** A caller polls it while it has tasks. It lists the nodes of every secret. */
  nodes(): Promise<Buffer[]>;

  /** A caller calls it to cancel a task or to undeploy its code. Every node gets the notice. */
  addNotice(notice: Buffer, ttl: number): Promise<void>;
  /** A node calls it at each heartbeat, with the last position that it has got, or none at first. */
  notices(after?: string): Promise<{ data: Buffer; position: string }[]>;

  /** A caller calls it with a bundle's first batch, and when a node misses it. One that is there only has its `ttl` renewed. */
  putBundle(hash: string, contents: () => Buffer, ttl: number): Promise<void>;
  /** A node calls it for a batch whose code it has not deployed. Gives `undefined` if the bundle is not there. */
  getBundle(hash: string): Promise<Buffer | undefined>;
  /** A node calls it for a bundle that is not signed, so that the caller can send it again. */
  deleteBundle(hash: string): Promise<void>;

  /** A caller calls it for each batch. The request stays on the server until a node has handled it. */
  enqueue(id: string, request: Buffer): Promise<void>;
  /** A caller calls it when it gives a request up. One that a node has taken stays. */
  dequeue(id: string): Promise<void>;
  /** A caller calls it for a request that is long unanswered. It is true while the request waits or is being handled. */
  isQueued(id: string): Promise<boolean>;
  /** A node calls it once, as it starts. */
  consume(options: ConsumerOptions): Consumer;

  /** A node calls it while it handles a request. The reply is on the server before the request leaves it. */
  sendReply(caller: string, reply: Buffer, ttl: number): Promise<void>;
  /** A caller calls it in a loop while it has requests. Takes its replies, or gives none after a short wait. */
  receiveReplies(caller: string): Promise<Buffer[]>;

  /** Both call it as they stop. Resolves once the server has answered the calls before it. */
  ping(): Promise<void>;
  /** Both call it last. Calls that still wait are abandoned. */
  close(): void;
}

export interface ConsumerOptions {
  readonly concurrency: number;
  /** How long a node may be silent before its requests go to another. */
  readonly lease: number;
  /** Called for each request, which is then removed even if this rejects. `isRedelivered` says that its last node died. */
  handle(request: Buffer, isRedelivered: boolean): Promise<void>;
  /** Called for a failure of the connection, after which the consumer carries on. */
  onError(error: Error): void;
}

export interface Consumer {
  /** A node calls it as it stops. Takes no more requests, and waits for those being handled unless `force` is set. */
  close(force: boolean): Promise<void>;
}
