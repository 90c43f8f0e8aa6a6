import { inspect } from 'node:util';
import type { Class } from '../common/decorators.js';
import { SpaceUnitError } from '../common/errors.js';
import type { CheckedJob } from './dispatch.js';
import { NotTransferableError } from './errors.js';
import { instancesIn } from './instances.js';
import type { GridJob, GridTask } from './task.js';

const shown = (value: unknown): string =>
  typeof value === 'function' ? value.name : inspect(value, { depth: -1, maxStringLength: 40 });

export function instantiate(task: (new () => GridTask) | GridTask): GridTask {
  const instance = typeof task === 'function' && task.prototype ? new task() : (task as GridTask | undefined);
  const missing = (['split', 'reduce'] as const).find((method) => typeof instance?.[method] !== 'function');
  if (missing === undefined) return instance!;
  throw new SpaceUnitError(`A task is a class with split() and reduce(), and ${shown(task)} has no ${missing}()`);
}

/** Checks all that `split` has returned before any of it runs. */
export function checkJobs(jobs: Iterable<GridJob> | undefined, task: object): CheckedJob[] {
  const split = `${task.constructor.name}.split()`;
  if (typeof jobs?.[Symbol.iterator] !== 'function') {
    throw new SpaceUnitError(`${split} must return an array of jobs, not ${shown(jobs)}`);
  }
  return Array.from(jobs, (job: GridJob | undefined) => {
    if (typeof job === 'function' || (job?.constructor === Object && 'execute' in job)) {
      throw new NotTransferableError(
        `${split} returned ${typeof job === 'function' ? 'a function' : 'an object literal'}, and a closure cannot ` +
          'travel. A job is an instance of a class, with its arguments in fields.',
      );
    }
    if (typeof job?.execute !== 'function') {
      throw new SpaceUnitError(`${split} returned ${shown(job)}, which has no execute()`);
    }
    return { job, instances: instancesIn(job, job.constructor.name) };
  });
}

export function classesIn(jobs: readonly CheckedJob[]): Set<Class> {
  const classes = new Set<Class>();
  for (const { instances } of jobs) for (const instance of instances) classes.add(instance.constructor as Class);
  return classes;
}
