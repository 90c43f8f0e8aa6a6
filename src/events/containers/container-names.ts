import type { GigaSpace } from '../../space/api/giga-space.js';

const namesBySpace = new WeakMap<object, Set<string>>();

/** The names of a space's containers that have not been destroyed. */
export function namesInUse({ space }: GigaSpace): Set<string> {
  const names = namesBySpace.get(space) ?? new Set();
  namesBySpace.set(space, names);
  return names;
}

/** Parked entries are filed by name, so containers that were given none must not share one. */
export function unusedName(gigaSpace: GigaSpace, stem: string): string {
  const names = namesInUse(gigaSpace);
  let name = stem;
  for (let number = 2; names.has(name); number++) name = `${stem}-${number}`;
  return name;
}
