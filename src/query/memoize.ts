/** Remembers the results for up to `capacity` texts, forgetting the oldest first. */
export function memoize<T extends object>(capacity: number, compute: (text: string) => T): (text: string) => T {
  const results = new Map<string, T>();
  return (text) => {
    let result = results.get(text);
    if (result === undefined) {
      result = compute(text);
      if (results.size === capacity) results.delete(results.keys().next().value!);
      results.set(text, result);
    }
    return result;
  };
}
