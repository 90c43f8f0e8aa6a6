import { TaskGrid, type TaskGridOptions } from '../../tasks/task-grid.js';
import { builtIn } from '../built-in.js';
import { checkWith } from '../static-values.js';
import { NUMBER, TEXT } from '../option-specs.js';

const compiler = async () => (await import('../../kernel/loader/compile.js')).compile;

export const taskGrid = builtIn({
  classNames: ['spaceunit#TaskGrid'],
  type: TaskGrid,
  options: {
    name: TEXT,
    threads: NUMBER,
    attempts: NUMBER,
    nodeTimeout: NUMBER,
    shutdownTimeout: NUMBER,
    secret: TEXT,
    secretFile: { type: 'path' },
  },
  check: (options) => checkWith(TaskGrid, options.constants()),
  create: (options: TaskGridOptions, { grid, root, logger }) =>
    new TaskGrid({ ...options, grid, root, logger, compiler }),
  lifecycle: { destroy: (bean) => bean.destroy() },
});
