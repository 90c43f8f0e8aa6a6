export { OnDeployed, OnUndeployed, UserResource } from './decorators.js';
export { DeploymentError, JobLostError, NoNodeError, NotTransferableError, TaskTimeoutError } from './errors.js';
export { TaskGrid, type TaskGridOptions } from './task-grid.js';
export type { GridJob, GridTask, TaskOptions } from './task.js';
