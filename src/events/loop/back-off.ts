import { ExponentialBackoff, halfJitterGenerator, type IBackoff } from 'cockatiel';

const FIRST_DELAY = 50;

/** Delays that double, with jitter, up to a limit. */
export class BackOff {
  readonly #start: ExponentialBackoff<number>;
  #step: IBackoff<unknown> | undefined;

  constructor(maxDelay: number) {
    this.#start = new ExponentialBackoff({ initialDelay: FIRST_DELAY, maxDelay, generator: halfJitterGenerator });
  }

  next(): number {
    this.#step = this.#step?.next(undefined) ?? this.#start.next();
    return this.#step.duration;
  }

  reset(): void {
    this.#step = undefined;
  }
}
