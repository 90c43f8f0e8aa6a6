import { UnavailableError } from '../../common/faults.js';

/** What a store has of a server. */
export interface Session {
  open(): Promise<void>;
  /** Also ends an `open` that is under way. */
  close(): Promise<void>;
}

/** Opens one session for all callers when it is first needed, and another after a failure. */
export class Connection<S extends Session> {
  readonly #create: () => S;
  readonly #closing = new Set<Promise<void>>();
  #current: { session: S; opened: Promise<void> } | undefined;
  #closed = false;

  constructor(create: () => S) {
    this.#create = create;
  }

  async session(): Promise<S> {
    if (this.#closed) throw new UnavailableError('The connection has been closed');
    if (!this.#current) {
      const session = this.#create();
      this.#current = { session, opened: session.open() };
    }
    const { session, opened } = this.#current;
    try {
      await opened;
      return session;
    } catch (error) {
      this.discard(session);
      throw error;
    }
  }

  /** Does not wait: a server that has stopped answering is slow to take leave of. */
  discard(session: S): void {
    if (this.#current?.session !== session) return;
    this.#current = undefined;
    const forget = (): void => void this.#closing.delete(closing);
    const closing = session.close().then(forget, forget);
    this.#closing.add(closing);
  }

  async close(): Promise<void> {
    this.#closed = true;
    if (this.#current) this.discard(this.#current.session);
    await Promise.all(this.#closing);
  }
}
