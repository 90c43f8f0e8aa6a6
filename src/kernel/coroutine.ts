/** A generator in which `yield` does what `await` does, but pauses only for a promise. */
export type Coroutine<Result> = Generator<unknown, Result, unknown>;

/** Gives a promise only if the coroutine meets one. That lets `getBean` create a lazy bean without an `await`. */
export function runCoroutine<Result>(coroutine: Coroutine<Result>, state = coroutine.next()): Result | Promise<Result> {
  while (!state.done) {
    if (state.value instanceof Promise) {
      return state.value.then(
        (value) => runCoroutine(coroutine, coroutine.next(value)),
        (error) => runCoroutine(coroutine, coroutine.throw(error)),
      );
    }
    state = coroutine.next(state.value);
  }
  return state.value;
}
