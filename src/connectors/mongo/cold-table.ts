import { type Collection, type Document, MongoBulkWriteError } from 'mongodb';
import { DUPLICATE_KEY } from './faults.js';
import type { MongoDatabase } from './database.js';
import { patiently } from '../shared/patience.js';
import {
  type Cell,
  type ColdTable,
  DATE,
  type Figure,
  type Filter,
  KEY,
  PENDING,
  type Place,
  type Row,
  type Sorting,
  STATE_TABLE,
} from '../cold-table.js';

const OPERATORS = { '=': '$eq', '<': '$lt', '<=': '$lte', '>': '$gt', '>=': '$gte' } as const;

/** The cold tier in MongoDB: a document for each row, without its nulls. */
export class MongoTable implements ColdTable {
  readonly #rows: Collection;
  readonly #states: Collection;

  constructor(
    private readonly database: MongoDatabase,
    private readonly place: Place,
  ) {
    this.#rows = database.collection(place.table);
    this.#states = database.collection(STATE_TABLE);
  }

  async create(): Promise<void> {
    await this.#call((options) => this.#rows.createIndex({ [DATE]: 1, [KEY]: 1 }, options));
  }

  async readState(): Promise<string | undefined> {
    return (await this.#call((options) => this.#states.findOne({ [KEY]: this.place.table } as Document, options)))
      ?.state as string | undefined;
  }

  offerState(state: string, revision: number): Promise<void> {
    const filter = { [KEY]: this.place.table, revision: revision - 1 };
    return this.#replace(this.#states, [{ filter, replacement: { revision, state } }], true);
  }

  async addColumn(): Promise<void> {}

  write(rows: readonly Row[], tentative: boolean): Promise<void> {
    const replacements = rows.map((row) => ({
      filter: { [KEY]: row[KEY], ...(tentative && { [PENDING]: { $ne: '' } }) },
      replacement: Object.fromEntries(Object.entries(row).filter(([, cell]) => cell !== null)),
    }));
    return this.#replace(this.#rows, replacements, tentative);
  }

  select(filter: Filter, columns: readonly string[], order: readonly Sorting[], limit: number): Promise<Row[]> {
    const flags: Document = {};
    const keys: Document = {};
    for (const { column, descending = false, nullsFirst } of order) {
      // By itself, MongoDB holds a null to be the least.
      if (nullsFirst === descending) {
        flags[`_null_${column}`] = isNull(column);
        keys[`_null_${column}`] = nullsFirst ? -1 : 1;
      }
      keys[column] = descending ? -1 : 1;
    }
    return this.#aggregate([
      { $match: matchOf(filter) },
      ...(Object.keys(flags).length > 0 ? [{ $addFields: flags }] : []),
      ...(order.length > 0 ? [{ $sort: keys }] : []),
      { $limit: limit },
      { $project: Object.fromEntries(columns.map((column) => [column, 1])) },
    ]);
  }

  async summarize(filter: Filter, groups: readonly string[], figures: readonly Figure[]): Promise<Cell[][]> {
    const $group = {
      _id: groups.length > 0 ? groups.map((column) => `$${column}`) : null,
      ...Object.fromEntries(figures.map((figure, place) => [`_${place}`, accumulatorOf(figure)])),
    };
    const rows = await this.#aggregate<Row & { _id: Cell[] | null }>([{ $match: matchOf(filter) }, { $group }]);
    return rows.map((row) => [...(row._id ?? []), ...figures.map((_, place) => row[`_${place}`]!)]);
  }

  async setPending(filter: Filter, memory: string): Promise<void> {
    await this.#call((options) => this.#rows.updateMany(matchOf(filter), { $set: { [PENDING]: memory } }, options));
  }

  async remove(filter: Filter): Promise<void> {
    await this.#call((options) => this.#rows.deleteMany(matchOf(filter), options));
  }

  #aggregate<T extends Document = Row>(pipeline: Document[]): Promise<T[]> {
    return this.#call((options) => this.#rows.aggregate<T>(pipeline, { ...options, allowDiskUse: true }).toArray());
  }

  /** An upsert whose filter spares the document that is there runs into that document's key. */
  async #replace(collection: Collection, list: { filter: Document; replacement: Document }[], maySpare: boolean) {
    const operations = list.map((one) => ({ replaceOne: { ...one, upsert: true } }));
    await this.#call((options) =>
      collection.bulkWrite(operations, { ...options, ordered: false }).catch((error: unknown) => {
        if (!maySpare || !isOnlyDuplicates(error)) throw error;
      }),
    );
  }

  /** The signal keeps a call that was given up from being sent once the server is back. */
  #call<T>(work: (options: { signal: AbortSignal; maxTimeMS: number }) => Promise<T>): Promise<T> {
    return patiently(this.database, this.place, (signal) => work({ signal, maxTimeMS: this.place.timeout }));
  }
}

function isOnlyDuplicates(error: unknown): boolean {
  if (!(error instanceof MongoBulkWriteError) || error.result.getWriteConcernError()) return false;
  const faults = [error.writeErrors].flat();
  return faults.length > 0 && faults.every(({ code }) => code === DUPLICATE_KEY);
}

const isNull = (column: string): Document => ({ $eq: [{ $type: `$${column}` }, 'missing'] });

function accumulatorOf({ kind, column }: Figure): Document {
  if (kind === 'count') return { $sum: { $cond: [isNull(column), 0, 1] } };
  return kind === 'magnitude' ? { $sum: { $abs: `$${column}` } } : { [`$${kind}`]: `$${column}` };
}

function matchOf(filter: Filter): Document {
  if ('filters' in filter) {
    if (filter.filters.length > 0) return { [`$${filter.kind}`]: filter.filters.map(matchOf) };
    return { [KEY]: { $exists: filter.kind === 'and' } };
  }
  const { column } = filter;
  if (filter.kind === 'null') return { [column]: { $exists: filter.negated } };
  if (filter.kind === 'in')
    return { [column]: filter.negated ? { $nin: [...filter.values, null] } : { $in: filter.values } };
  const { operator, value } = filter;
  return { [column]: operator === '<>' ? { $nin: [value, null] } : { [OPERATORS[operator]]: value } };
}
