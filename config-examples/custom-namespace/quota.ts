export class Audit {
  readonly refused: string[] = [];
}

export class Quota {
  audit?: Audit;
  readonly #used = new Map<string, number>();

  constructor(
    private readonly limit: number,
    private readonly exceptions: Map<string, number>,
  ) {}

  tryUse(user: string): boolean {
    const used = this.#used.get(user) ?? 0;
    const isAllowed = used < (this.exceptions.get(user) ?? this.limit);
    if (isAllowed) this.#used.set(user, used + 1);
    else this.audit?.refused.push(user);
    return isAllowed;
  }
}
