/** What is computed from a text grows with it, so long texts crowd out more of the others. */
const MAX_CHARACTERS = 500_000;

/** Remembers the results for up to `capacity` texts, forgetting the oldest first. */
export function memoize<T extends object>(capacity: number, compute: (text: string) => T): (text: string) => T {
  const results = new Map<string, T>();
  let characters = 0;
  return (text) => {
    let result = results.get(text);
    if (result === undefined) {
      result = compute(text);
      characters += text.length;
      for (const oldest of results.keys()) {
        if (results.size < capacity && characters <= MAX_CHARACTERS) break;
        results.delete(oldest);
        characters -= oldest.length;
      }
      results.set(text, result);
    }
    return result;
  };
}
