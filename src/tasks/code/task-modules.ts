import type { Class } from '../../common/decorators.js';
import { originOf } from './locate.js';
import { type BuildOptions, TaskModule } from './task-module.js';

/** The task modules of one caller. The tasks of one module share a deployment, and so their resources. */
export class TaskModules {
  readonly #modules = new Map<string, TaskModule>();

  constructor(private readonly options: BuildOptions) {}

  of(task: Class): TaskModule {
    const origin = originOf(task);
    const key = origin?.url ?? task.name;
    let taskModule = this.#modules.get(key);
    if (!taskModule) this.#modules.set(key, (taskModule = new TaskModule(origin ?? task.name, this.options)));
    return taskModule;
  }

  /** Has the next task read its code from the disk again. Returns the name of its deployment. */
  forget(task: Class): string {
    const { name } = this.of(task);
    for (const [key, taskModule] of this.#modules) if (taskModule.name === name) this.#modules.delete(key);
    return name;
  }
}
