/** Why one entry cannot be stored as it is. It never leaves the handler, which reports it as a rejection. */
export class Refusal extends Error {
  readonly #path: (string | number)[] = [];

  /** The same refusal, as seen from the object or array that holds the value under `key`. */
  static under(key: string | number, error: unknown): unknown {
    if (error instanceof Refusal) error.#path.unshift(key);
    return error;
  }

  /** The reason, led by the property that it is about. */
  get explanation(): string {
    if (this.#path.length === 0) return this.message;
    const path = this.#path.map((key, at) => (typeof key === 'number' ? `[${key}]` : at ? `.${key}` : key)).join('');
    return `property ${JSON.stringify(path.length > 200 ? `${path.slice(0, 200)}…` : path)} ${this.message}`;
  }
}
