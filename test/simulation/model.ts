/** What a space with one archiver has to hold, in the plainest terms. A version is `{ id, serial, due }`. */
export class Model {
  committed = new Map();
  parked = [];
  /** The versions that the handler has been given and has not answered for. */
  batch = [];
  /** By id, what the open transaction has done: whether it took the committed version, and what it wrote. */
  staged = new Map();
  counts = { written: 0, archived: 0, taken: 0, replaced: 0, expired: 0, discarded: 0, letGo: 0 };

  isClaimed(id) {
    return this.batch.some((version) => version.id === id);
  }

  isLocked(id) {
    return this.staged.has(id) || this.isClaimed(id);
  }

  get archivable() {
    return [...this.committed.values()].filter(({ id, due }) => due && !this.isLocked(id));
  }

  /** What a read outside any transaction sees. */
  get visible() {
    const isTaken = ({ id }) => this.isClaimed(id) || (this.staged.has(id) && !this.staged.get(id).written);
    return [...this.committed.values()].filter((version) => !isTaken(version));
  }

  get ledgerLine() {
    const inFlight = this.batch.length + [...this.staged.values()].filter(({ took }) => took).length;
    return { ...this.counts, waiting: this.committed.size - inFlight, inFlight, parked: this.parked.length };
  }

  write(version) {
    this.counts.written++;
    this.#put(version);
  }

  remove(id, exit) {
    this.committed.delete(id);
    this.counts[exit]++;
  }

  park(version) {
    this.committed.delete(version.id);
    this.parked.push(version);
  }

  commit() {
    for (const [id, { took, written }] of this.staged) {
      if (took) this.remove(id, 'taken');
      if (written) this.write(written);
    }
    this.staged.clear();
  }

  /** Returns how many come back. */
  replay(version) {
    this.parked.splice(this.parked.indexOf(version), 1);
    if (this.committed.get(version.id)?.serial > version.serial) {
      this.counts.replaced++;
      return 0;
    }
    this.#put(version);
    return 1;
  }

  discard(id) {
    const { length } = this.parked;
    this.parked = this.parked.filter((version) => version.id !== id);
    this.counts.discarded += length - this.parked.length;
    return length - this.parked.length;
  }

  #put(version) {
    if (this.committed.has(version.id)) this.counts.replaced++;
    this.committed.set(version.id, version);
  }
}
