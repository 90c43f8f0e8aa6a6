/** A store answers at once where it can: a promise costs as much as the rest of a read. */
export type Soon<T> = T | Promise<T>;

export function whenReady<T, U>(soon: Soon<T>, next: (value: T) => U): Soon<U> {
  return soon instanceof Promise ? soon.then(next) : next(soon);
}
