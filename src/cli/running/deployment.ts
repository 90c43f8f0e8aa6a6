import type { GigaSpace } from '../../space/api/giga-space.js';
import type { Report } from './report.js';

/** A unit at work, in this process or in those that it supervises. */
export interface Deployment {
  /** How many entries its containers have handled. */
  readonly processed: number;
  /** Whether it runs the containers of every partition. */
  readonly isWhole: boolean;
  /** The way to every partition of the space that a type is fed to. */
  targetOf(typeName: string): Promise<GigaSpace>;
  /** Resolves when no container has matching work, leftovers aside, or when `signal` aborts. */
  drained(signal: AbortSignal): Promise<void>;
  /** Gives a report from each process, the most recent last. It logs a failure, and does not throw. */
  stop(): Promise<Report[]>;
}

/** Calls back once the containers have run out of work without having done any for `timeout` milliseconds. */
export function watchForStall(deployment: Deployment, timeout: number, onStall: () => void): () => void {
  const watch = new AbortController();
  let { processed } = deployment;
  const check = async (): Promise<void> => {
    await deployment.drained(watch.signal);
    if (watch.signal.aborted) return;
    if (deployment.processed === processed) return onStall();
    processed = deployment.processed;
    timer.refresh();
  };
  const timer = setTimeout(() => void check(), timeout);
  return () => {
    clearTimeout(timer);
    watch.abort(null);
  };
}
