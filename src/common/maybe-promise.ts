/** For what answers at once where it can: a promise costs as much as the rest of a read. */
export type MaybePromise<T> = T | Promise<T>;

export function whenReady<T, U>(value: MaybePromise<T>, next: (ready: T) => U): MaybePromise<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}
