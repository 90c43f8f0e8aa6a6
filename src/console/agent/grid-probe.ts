import type { Space } from '../../space/api/space.js';
import { learnTypes } from '../../space/stores/store.js';
import { withTimeout } from '../../common/timeout.js';

/** A grid that takes longer than this over a trifle counts as down, in milliseconds. */
const TIMEOUT = 2000;

/** Asks whether the grid answers. An instance keeps its role while it does not, so the role cannot tell. */
export class GridProbe {
  #verdict: Promise<boolean> | undefined;

  constructor(private readonly spaces: readonly Space[]) {}

  /** True if no space is on a grid. While one question is unanswered, no other is sent. */
  answers(): Promise<boolean> {
    if (this.#verdict) return this.#verdict;
    const answers = Promise.allSettled(this.spaces.map(async (space) => learnTypes(space.storeFor(false))));
    void answers.then(() => (this.#verdict = undefined));
    this.#verdict = withTimeout(TIMEOUT, answers).then(
      (all) => all?.every(({ status }) => status === 'fulfilled') ?? false,
    );
    return this.#verdict;
  }
}
