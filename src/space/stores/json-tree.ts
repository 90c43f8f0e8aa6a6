/** Far less than the stack bears, and more than ordinary data has. */
const MOST_LEVELS = 32;

/** Whether JSON brings all the values of an object back as they are. It would not bring back which ones are shared. */
export function holdsOnlyJson(holder: object, seen?: Set<object>, depth = 0): boolean {
  for (const name in holder) {
    const value = (holder as Record<string, unknown>)[name];
    if (typeof value === 'string' || typeof value === 'boolean' || value === null) continue;
    if (typeof value === 'number' && Number.isFinite(value) && !Object.is(value, -0)) continue;
    if (typeof value !== 'object' || depth === MOST_LEVELS) return false;
    // The space's copy of an array has no holes and no named members.
    if (!Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype) return false;
    seen ??= new Set([holder]);
    if (seen.has(value) || !holdsOnlyJson(value, seen.add(value), depth + 1)) return false;
  }
  return true;
}
