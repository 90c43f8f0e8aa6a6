import { pathOf } from './parse.js';
import type { Path, Properties } from './syntax.js';

/**
 * What containers have noted on one version of an entry, as JSON by name. Marks are stored with the version, and can be
 * indexed and tested like properties. No copy of the properties has them, so users never see one, and an update has none.
 */
export type Marks = Readonly<Record<string, unknown>>;

/** The first step of the path of a mark. A property of this name has no effect on it. */
export const MARKS_STEP = 'spaceunit:marks';

const MARKS = Symbol('marks');

export function marksOf(properties: Properties): Marks | undefined {
  return (properties as { [MARKS]?: Marks })[MARKS];
}

/** For a store, and only while no index lists the entry. */
export function setMarks(properties: Properties, marks: Marks): void {
  Object.defineProperty(properties, MARKS, { value: marks, writable: true });
}

export function pathOfMark(name: string): Path {
  return pathOf([MARKS_STEP, name]);
}
