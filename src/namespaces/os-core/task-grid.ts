import { TASK_GRID_OPTIONS, TaskGrid, type TaskGridOptions } from '../../tasks/task-grid.js';
import { builtIn } from '../built-in.js';

const compiler = async () => (await import('../../kernel/loader/compile.js')).compile;

export const taskGrid = builtIn({
  classNames: ['spaceunit#TaskGrid'],
  type: TaskGrid,
  options: TASK_GRID_OPTIONS,
  create: (options: TaskGridOptions, { grid, root, logger }) =>
    new TaskGrid({ ...options, grid, root, logger, compiler }),
});
