import { startTimer } from '../../common/timer.js';

/** Whether something ends, either way, within a time. In an outage, calls to the server never do. */
export function settlesWithin(milliseconds: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const stopTimer = startTimer(milliseconds, () => resolve(false));
    const end = (): void => {
      stopTimer();
      resolve(true);
    };
    work.then(end, end);
  });
}
