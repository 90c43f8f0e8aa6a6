import { RolloverError } from '../errors.js';
import type { RolloverSettings } from '../options.js';
import type { RolloverDate } from '../stats.js';
import type { Column } from './columns.js';

export const FORMAT = 2;

interface RolledDate {
  readonly date: RolloverDate;
  readonly restoredTo?: string;
  /** So a pending row may be all that is left of an entry that was rolled before. */
  readonly wasRestored?: true;
  /** It was rolled in format 1, so the keys of its rows may lack the date. */
  readonly undatedKeys?: true;
}

/** All that the database knows of one roll-over. It changes in one step, as a whole. */
export interface State {
  readonly format: number;
  readonly revision: number;
  readonly typeName: string;
  readonly dateProperty: string;
  readonly timeZone: string;
  /** Every date that was rolled. The database owns it, except for the space whose id is `restoredTo`. */
  readonly dates: readonly RolledDate[];
  /** One for each property that any row has a value for. */
  readonly columns: readonly Column[];
}

export function stateOf(stored: string | undefined, { typeName, calendar, table }: RolloverSettings): State {
  const identity = { typeName, dateProperty: calendar.property, timeZone: calendar.timeZone };
  if (stored === undefined) return { format: FORMAT, revision: 0, ...identity, dates: [], columns: [] };
  let state = JSON.parse(stored) as State;
  if (state.format === 1) state = { ...state, dates: state.dates.map((one) => ({ ...one, undatedKeys: true })) };
  else if (state.format !== FORMAT) {
    throw new RolloverError(
      `The table "${table}" is in format ${state.format}, and this version of spaceunit reads formats up to ${FORMAT}`,
    );
  }
  const [theirs, ours] = [state, identity].map((one) => `${one.typeName} by ${one.dateProperty} in ${one.timeZone}`);
  if (theirs === ours) return state;
  throw new RolloverError(`The table "${table}" holds ${theirs}, not ${ours}. Set that back, or name another table.`);
}

export function withOwner(state: State, date: RolloverDate, restoredTo: string | undefined): State {
  const known = state.dates.find((one) => one.date === date);
  if (known && known.restoredTo === restoredTo) return state;
  const next: RolledDate = { ...known, date, restoredTo, ...(known && { wasRestored: true }) };
  return { ...state, dates: [...state.dates.filter((one) => one !== known), next] };
}
