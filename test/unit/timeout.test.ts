import { expect } from 'chai';
import { withTimeout } from '#dist/common/timeout.js';

const never = new Promise(() => {});

describe('withTimeout', () => {
  it('settles as the work does while there is time, however much', async () => {
    const failure = new Error('refused');
    expect(await withTimeout(Infinity, Promise.resolve(7))).to.equal(7);
    expect(await withTimeout(Infinity, Promise.reject(failure)).catch((error) => error)).to.equal(failure);
  });

  it('gives undefined when the time is up, or what onTimeout returns or throws', async () => {
    const late = new Error('late');
    const fail = () => {
      throw late;
    };
    expect(await withTimeout(1, never)).to.equal(undefined);
    expect(await withTimeout(1, never, () => 'late')).to.equal('late');
    expect(await withTimeout(1, never, fail).catch((error) => error)).to.equal(late);
  });

  it('aborts the work, and drops the failure that this causes', async () => {
    let aborted = false;
    const work = (signal) =>
      new Promise((_, reject) => signal.addEventListener('abort', () => ((aborted = true), reject(signal.reason))));
    expect(await withTimeout(1, work, () => 'late')).to.equal('late');
    expect(aborted).to.equal(true);
  });
});
