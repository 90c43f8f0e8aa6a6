/** The ways in which a version of an entry leaves a space. */
export const EXITS = ['archived', 'taken', 'replaced', 'expired', 'discarded', 'letGo'] as const;
export type Exit = (typeof EXITS)[number];

/** What a store counts as things happen. The counts last as long as its entries do. */
export interface Counts {
  /** Versions that were committed. An update is one more. */
  written: number;
  /** Stored by an archive handler. */
  archived: number;
  /** Removed by a take, a clear, a polling container or a roll-over. */
  taken: number;
  /** Superseded by a newer version of their id. */
  replaced: number;
  /** Removed at the end of their lease. */
  expired: number;
  /** Parked, and then deleted on request. */
  discarded: number;
  /** Removed because an exception handler returned after their listener or archive handler had failed. */
  letGo: number;
}

/** Where the entries of one type are. `written` equals the sum of all the other figures. */
export interface LedgerLine extends Readonly<Counts> {
  readonly typeName: string;
  /** In the space, and not taken by an open transaction. */
  readonly waiting: number;
  /** Taken by a transaction that has not ended. */
  readonly inFlight: number;
  readonly parked: number;
}

export const LEDGER_FIGURES = ['written', 'waiting', 'inFlight', 'parked', ...EXITS] as const;

export function noCounts(): Counts {
  return { written: 0, archived: 0, taken: 0, replaced: 0, expired: 0, discarded: 0, letGo: 0 };
}

/** How many entries the counts say are still there. */
export function remainderOf(counts: Counts): number {
  return EXITS.reduce((left, exit) => left - counts[exit], counts.written);
}

/** One line for each type, by name, from the lines of several partitions. */
export function addLedgers(lines: readonly LedgerLine[]): LedgerLine[] {
  const totals = new Map<string, LedgerLine>();
  for (const line of lines) {
    const total = { ...line };
    for (const figure of LEDGER_FIGURES) total[figure] += totals.get(line.typeName)?.[figure] ?? 0;
    totals.set(line.typeName, total);
  }
  return [...totals.values()].sort((a, b) => (a.typeName < b.typeName ? -1 : 1));
}
