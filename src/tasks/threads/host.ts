/** What a bundle finds in the thread that loads it. */
export interface Host {
  /** Stands for `import … from 'spaceunit'`. */
  readonly spaceunit: object;
  /** Each module calls it as it loads, with values among which are its classes. */
  register(module: string, values: object): void;
}

export const HOST_KEY = 'spaceunit.host';

/** The Host, as a bundle's code spells it. */
export const HOST = `globalThis[Symbol.for('${HOST_KEY}')]`;

/** Marks a bundle that imports more of spaceunit than the decorators of tasks. */
export const NEEDS_ALL = '//# spaceunit=all';
