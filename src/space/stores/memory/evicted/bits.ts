/** A set of the integers below a bound, at one bit each. */
export class Bits {
  size = 0;
  readonly #words: Int32Array;

  constructor(bound: number) {
    this.#words = new Int32Array(Math.ceil(bound / 32));
  }

  has(place: number): boolean {
    return (this.#words[place >> 5]! & (1 << place)) !== 0;
  }

  add(place: number): void {
    if (this.has(place)) return;
    this.#words[place >> 5]! |= 1 << place;
    this.size++;
  }

  delete(place: number): boolean {
    if (!this.has(place)) return false;
    this.#words[place >> 5]! &= ~(1 << place);
    this.size--;
    return true;
  }

  /** The least members from `from` on, rising. */
  list(from = 0, most = Infinity): number[] {
    const places: number[] = [];
    for (let word = from >> 5; word < this.#words.length; word++) {
      for (let rest = this.#words[word]!; rest !== 0; rest &= rest - 1) {
        const place = word * 32 + 31 - Math.clz32(rest & -rest);
        if (place >= from && places.push(place) >= most) return places;
      }
    }
    return places;
  }
}
