import type { Logger } from '../../../common/logger.js';
import type { Properties } from '../../../query/syntax.js';

/** Bounds the memory of a type whose property names are really data. */
const MOST_NAMES = 1000;

/** Notices a template and an entry that spell one name in different cases, whichever of them comes first. */
export class PropertyNames {
  readonly #stored = new Set<string>();
  readonly #queried = new Set<string>();
  /** The names of the last entry that differed. Most entries have the same, which is quicker to see than to add them. */
  #last: readonly string[] = [];

  constructor(
    private readonly typeName: string,
    private readonly logger: Logger,
  ) {}

  noteStored(properties: Properties): void {
    if (this.#isLikeLast(properties)) return;
    this.#last = Object.keys(properties);
    const known = this.#stored.size;
    for (const name in properties) if (this.#stored.size < MOST_NAMES) this.#stored.add(name);
    if (this.#stored.size > known) this.#compare([...this.#queried], [...this.#stored].slice(known));
  }

  noteQueried(name: string): void {
    if (this.#queried.has(name) || this.#queried.size >= MOST_NAMES) return;
    this.#queried.add(name);
    this.#compare([name], [...this.#stored]);
  }

  #isLikeLast(properties: Properties): boolean {
    let place = 0;
    for (const name in properties) if (name !== this.#last[place++]) return false;
    return true;
  }

  #compare(queriedNames: readonly string[], storedNames: readonly string[]): void {
    for (const queried of queriedNames.filter((name) => !this.#stored.has(name))) {
      const stored = storedNames.find((name) => name.toLowerCase() === queried.toLowerCase());
      if (stored === undefined) continue;
      this.logger.warn(
        { type: this.typeName },
        `A template for ${this.typeName} names "${queried}", but its entries have "${stored}". Names are case-sensitive.`,
      );
    }
  }
}
