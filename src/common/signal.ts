import { startTimer } from './timer.js';

/** Wakes one waiter. A notification is remembered until the next wait, so none is missed. */
export class Signal {
  #isPending = false;
  #wake: (() => void) | undefined;

  notify(): void {
    if (this.#wake) this.#wake();
    else this.#isPending = true;
  }

  /** Waits for a notification or for the time to pass. Its timer keeps the process alive. */
  async wait(milliseconds: number): Promise<void> {
    if (this.#isPending) return void (this.#isPending = false);
    await new Promise<void>((resolve) => {
      const stopTimer = startTimer(Math.ceil(milliseconds), () => this.notify());
      this.#wake = () => {
        this.#wake = undefined;
        stopTimer();
        resolve();
      };
    });
  }
}
