/** Runs the work for each key one at a time, in the order in which it came. */
export class KeyedMutex<Key> {
  readonly #last = new Map<Key, Promise<unknown>>();

  run<T>(key: Key, work: () => Promise<T>): Promise<T> {
    const done = this.#last.get(key)?.then(work) ?? work();
    const leave = (): void => {
      if (this.#last.get(key) === over) this.#last.delete(key);
    };
    const over: Promise<void> = done.then(leave, leave);
    this.#last.set(key, over);
    return done;
  }
}
