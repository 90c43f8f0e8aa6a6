/** A date as the roll-over names it: the integer itself, or the day as `2026-01-31`. */
export type RolloverDate = number | string;

/** A Date, an integer, its digits, or ISO text. */
export type DateLike = Date | string | number | bigint;

export type RollStep = 'copying' | 'checking' | 'switching' | 'freeing' | 'restoring';

export interface RollProgress {
  readonly date: RolloverDate;
  readonly step: RollStep;
  /** How many entries this step has dealt with. */
  readonly entries: number;
}

export interface RollResult {
  readonly date: RolloverDate;
  /** How many entries have left memory, or have come back. */
  readonly entries: number;
}

export interface RolloverStats {
  readonly typeName: string;
  readonly dateProperty: string;
  readonly blocked: boolean;
  readonly runningQueries: number;
  /** The dates that the database owns, the oldest first, as last heard. */
  readonly coldDates: readonly RolloverDate[];
  /** What this process is moving now. */
  readonly rolling: RollProgress | undefined;
  /** Why the last roll or restore failed. Undefined if it did not. */
  readonly lastError: string | undefined;
}
