import { startTimer } from '../../common/timer.js';

/** Wakes one sleeper. A ring is remembered until the next wait, so none is missed. */
export class Bell {
  #rung = false;
  #answer: (() => void) | undefined;

  ring(): void {
    if (this.#answer) this.#answer();
    else this.#rung = true;
  }

  /** Waits for a ring or for the time to pass. Its timer keeps the process alive. */
  async wait(milliseconds: number): Promise<void> {
    if (this.#rung) return void (this.#rung = false);
    await new Promise<void>((resolve) => {
      const stopTimer = startTimer(Math.ceil(milliseconds), () => this.ring());
      this.#answer = () => {
        this.#answer = undefined;
        stopTimer();
        resolve();
      };
    });
  }
}
