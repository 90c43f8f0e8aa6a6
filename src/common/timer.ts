/** Node fires a longer timer at once. */
export const LONGEST_TIMER = 2 ** 31 - 1;

/** A timer of any length, `Infinity` included. Returns the way to stop it. */
export function startTimer(milliseconds: number, fire: () => void): () => void {
  let timer: NodeJS.Timeout;
  const arm = (left: number): void => {
    timer = left > LONGEST_TIMER ? setTimeout(arm, LONGEST_TIMER, left - LONGEST_TIMER) : setTimeout(fire, left);
  };
  arm(milliseconds);
  return () => clearTimeout(timer);
}
