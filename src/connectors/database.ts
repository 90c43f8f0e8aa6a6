import { SpaceUnitError } from '../common/errors.js';
import { UnavailableError } from '../common/faults.js';
import { ValueError } from './shared/values.js';

/** What every port has. A database connects when it is first used, and again after a failure. */
export interface Database {
  /**
   * Called for each error of another method that is no SpaceUnitError. Returns an EntryRejectedError if the data is at
   * fault, a SetupError if a person has to act, and otherwise an UnavailableError. No message holds a password.
   */
  explain(error: unknown): Error;
  /** Called once, when the owner is destroyed. Calls that are under way fail, and so do later ones. */
  close(): Promise<void>;
}

/** The base of the built-in handlers and data sources. Neither a driver nor a connection exists before the first use. */
export abstract class DatabaseClient<Port extends Database> {
  /** Where the database is. It holds no password. */
  abstract readonly location: string;
  #database: Promise<Port> | undefined;
  #destroyed = false;

  /** Closes the connections. Calls that are under way fail, and so do later ones. */
  async destroy(): Promise<void> {
    const database = this.#database;
    this.#database = undefined;
    this.#destroyed = true;
    await (await database?.catch(() => undefined))?.close();
  }

  /** @internal Runs `work`, and throws the fault that an error of the driver amounts to. */
  async use<T>(work: (database: Port) => Promise<T>): Promise<T> {
    const database = this.#destroyed ? undefined : await (this.#database ??= this.open());
    if (!database || this.#destroyed) throw new UnavailableError(`The client of ${this.location} has been destroyed`);
    try {
      return await work(database);
    } catch (error) {
      throw faultOf(error, database);
    }
  }

  /** @internal Loads the driver. */
  protected abstract open(): Promise<Port>;
}

export function faultOf(error: unknown, database: Database): Error {
  if (error instanceof ValueError) return new SpaceUnitError(`In a row, ${error.explanation}`);
  return error instanceof SpaceUnitError ? error : database.explain(error);
}
