import { createHash } from 'node:crypto';

/** Numbers that depend on the seed and the name alone, so that each user's sequence is the same in every run. */
export function seeded(seed, name) {
  let drawn = 0;
  const fraction = () => createHash('sha256').update(`${seed} ${name} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  return {
    chance: (probability) => fraction() < probability,
    /** A whole number from `least` up to, and without, `limit`. */
    between: (least, limit) => least + Math.floor(fraction() * (limit - least)),
    shuffled: (items) =>
      items
        .map((item) => ({ item, place: fraction() }))
        .toSorted((a, b) => a.place - b.place)
        .map(({ item }) => item),
  };
}
