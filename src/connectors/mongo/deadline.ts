/** The signal ends the wait, and keeps a request that was given up from being sent later. `maxTimeMS` ends the server's work. */
interface Deadline {
  readonly signal: AbortSignal;
  readonly maxTimeMS: number;
}

/** Makes one request. The driver accepts `timeoutMS`, but ignores it. */
export async function within<T>(timeout: number, request: (deadline: Deadline) => Promise<T>): Promise<T> {
  const signal = AbortSignal.timeout(timeout);
  try {
    return await request({ signal, maxTimeMS: timeout });
  } catch (cause) {
    throw signal.aborted ? new Error(`no answer in ${timeout} ms`, { cause }) : cause;
  }
}
