import type { Class } from '../../common/decorators.js';
import { Edition, type Workshop } from './edition.js';
import { originOf } from './locate.js';

/** The task modules of one caller. The tasks of one module share a deployment, and so their resources. */
export class Codebase {
  readonly #editions = new Map<string, Edition>();

  constructor(private readonly workshop: Workshop) {}

  editionOf(task: Class): Edition {
    const origin = originOf(task);
    const key = origin?.url ?? task.name;
    let edition = this.#editions.get(key);
    if (!edition) this.#editions.set(key, (edition = new Edition(origin ?? task.name, this.workshop)));
    return edition;
  }

  /** Has the next task read its code from the disk again. Returns the name of its deployment. */
  forget(task: Class): string {
    const { name } = this.editionOf(task);
    for (const [key, edition] of this.#editions) if (edition.name === name) this.#editions.delete(key);
    return name;
  }
}
