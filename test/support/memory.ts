import { memory } from '#dist/common/memory-budget.js';

/** Lets the tests of a suite use up shares of the memory budget, as a small heap would. Each is given back afterwards. */
export function useScarceMemory() {
  const taken = [];
  const giveBack = () => taken.splice(0).forEach(([share, bytes]) => share.release(bytes));
  afterEach(giveBack);
  return {
    giveBack,
    /** Leaves so many bytes of a share, or overdraws it if they are negative. */
    leave(name, left) {
      const share = memory[name];
      const bytes = share.limit - share.used - left;
      share.charge(bytes);
      taken.push([share, bytes]);
    },
  };
}
