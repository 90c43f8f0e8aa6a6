import { SpaceUnitError } from '../../common/errors.js';
import { UnavailableError } from '../../common/faults.js';
import type { Place } from '../cold-table.js';
import type { Database } from '../database.js';

/** Makes one call to a database, aborts it when its time is up, and explains its failure. */
export async function patiently<T>(database: Database, place: Place, call: (signal: AbortSignal) => Promise<T>) {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), place.timeout);
  try {
    return await call(patience.signal);
  } catch (error) {
    if (patience.signal.aborted)
      throw new UnavailableError(`${place.location} has not answered in ${place.timeout} ms`);
    throw error instanceof SpaceUnitError ? error : database.explain(error);
  } finally {
    clearTimeout(timer);
  }
}
