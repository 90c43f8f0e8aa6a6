const LONGEST_TIMER = 2 ** 31 - 1;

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
      const timer = setTimeout(() => this.ring(), Math.min(Math.ceil(milliseconds), LONGEST_TIMER));
      this.#answer = () => {
        this.#answer = undefined;
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
