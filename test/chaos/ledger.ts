/** What was written of one type, as the writers know it. It lives outside the unit, and so survives its deaths. */
export class Ledger {
  /** By id: the last revision that was sent, and the last that was acknowledged. */
  readonly sent = new Map();
  readonly acknowledged = new Map();
  /** Versions, by what became of their write. One with no answer may or may not have been stored. */
  readonly writes = { acknowledged: 0, unanswered: 0 };
  /** The name of the error of each write that was refused. */
  readonly refusals = [];

  /** The next version of an id, as `[id, revision]`. */
  issue(id) {
    const revision = (this.sent.get(id) ?? 0) + 1;
    this.sent.set(id, revision);
    return [id, revision];
  }

  acknowledge([id, revision]) {
    this.acknowledged.set(id, revision);
    this.writes.acknowledged++;
  }
}
