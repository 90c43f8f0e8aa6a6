/**
 * Whether JSON brings all the values of an object back as they are: a tree of plain objects, arrays and plain values,
 * none of them shared. JSON is read by recursion, so only so many `levels` may nest in it.
 */
export function holdsOnlyJson(root: object, levels: number): boolean {
  let seen: Set<object> | undefined;
  const isJson = (value: unknown, left: number): boolean => {
    if (typeof value === 'string' || typeof value === 'boolean' || value === null) return true;
    if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
    if (typeof value !== 'object' || left === 0 || (seen ??= new Set([root])).has(value)) return false;
    seen.add(value);
    // The space's copy of an array has no holes and no named members.
    if (Array.isArray(value)) return value.every((member) => isJson(member, left - 1));
    return Object.getPrototypeOf(value) === Object.prototype && membersAreJson(value, left - 1);
  };
  const membersAreJson = (holder: object, left: number): boolean => {
    for (const name in holder) if (!isJson((holder as Record<string, unknown>)[name], left)) return false;
    return true;
  };
  return membersAreJson(root, levels);
}
