/** Work that yields whatever may be a promise, and is handed back its value. */
export type Work<Result> = Generator<unknown, Result, unknown>;

/** Runs work at once for as long as it meets no promise. That lets `getBean` make a lazy bean without an `await`. */
export function eventually<Result>(work: Work<Result>, from = work.next()): Result | Promise<Result> {
  let state = from;
  while (!state.done) {
    if (state.value instanceof Promise) {
      return state.value.then(
        (value) => eventually(work, work.next(value)),
        (error) => eventually(work, work.throw(error)),
      );
    }
    state = work.next(state.value);
  }
  return state.value;
}
