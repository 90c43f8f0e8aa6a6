import { SpaceUnitError } from '../common/errors.js';

/** A task's code could not be bundled or loaded, was refused, or one of its resources failed to start. */
export class DeploymentError extends SpaceUnitError {}

/** A job or a result holds something that cannot be copied to another thread or process. */
export class NotTransferableError extends SpaceUnitError {}

/** The thread or the node that ran a job died, on each attempt. */
export class JobLostError extends SpaceUnitError {}

export class NoNodeError extends SpaceUnitError {}

export class TaskTimeoutError extends SpaceUnitError {}

/** The advice for a module that cannot be deployed because it is part of the program. */
export const MOVE_THE_JOB =
  'Move the job to a module of its own, together with the set-up that it needs, such as assignments to globalThis: ' +
  'a job sees only what its own module and its imports set up.';
