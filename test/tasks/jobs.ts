// The module that most tests deploy.
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { threadId } from 'node:worker_threads';
import { UserResource } from 'spaceunit';

/** Runs the jobs that it is given. */
export class Run {
  async split(_gridSize, jobs) {
    return jobs;
  }
  reduce(results) {
    return results;
  }
}

export class Point {
  constructor(
    readonly x,
    readonly y,
  ) {}
  get length() {
    return Math.hypot(this.x, this.y);
  }
}

export class OutOfStock extends Error {}

class Hidden {
  value = 1;
}

const shared = [];

const ACTIONS = {
  echo: (value) => value,
  length: (point) => point.length,
  shift: (list) => list.shift(),
  accumulate: (value) => (shared.push(value), shared),
  hidden: () => new Hidden(),
  closure: () => ({ callback() {} }),
  secret: () => process.env.SPACEUNIT_GRID_SECRET,
  later: ([milliseconds, value]) => sleep(milliseconds, value),
  thread: (milliseconds) => (milliseconds ? sleep(milliseconds, threadId) : threadId),
  fail() {
    throw Object.assign(new OutOfStock('none left', { cause: new RangeError('shelf 7') }), { code: 42, retry() {} });
  },
  exit(file) {
    appendFileSync(file, 'started\n');
    process.exit(3);
  },
  spin(file) {
    appendFileSync(file, 'started\n');
    for (;;);
  },
  async gated([file, gate]) {
    appendFileSync(file, `${process.pid}\n`);
    while (!existsSync(gate)) await sleep(10);
    return process.pid;
  },
  note: (file) => appendFileSync(file, 'ran\n'),
};

class Job {
  constructor(
    readonly action,
    readonly argument,
  ) {}
  execute() {
    return ACTIONS[this.action](this.argument);
  }
}

class Broken {
  constructor() {
    throw new Error('broken');
  }
}

class Doomed extends Job {
  @UserResource(Broken) broken;
}

export const job = (action, argument?) => new (action === 'doomed' ? Doomed : Job)(action, argument);
