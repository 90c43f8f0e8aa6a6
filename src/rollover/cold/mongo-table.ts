import { type Collection, type Document, MongoBulkWriteError } from 'mongodb';
import { DUPLICATE_KEY } from '../../archive/mongo/mongo-faults.js';
import type { MongoDatabase } from '../../persistency/mongo/mongo-database.js';
import type { Cell, ColdTable, Figure, Filter, Row, Sorting } from './table.js';
import { DATE, KEY, PENDING, STATE_TABLE } from './table.js';

const OPERATORS = { '=': '$eq', '<': '$lt', '<=': '$lte', '>': '$gt', '>=': '$gte' } as const;

/** The cold tier in MongoDB: a document for each row, without its nulls. */
export class MongoTable implements ColdTable {
  readonly #rows: Collection;
  readonly #states: Collection;

  constructor(
    private readonly database: MongoDatabase,
    private readonly place: { readonly table: string; readonly timeout: number },
  ) {
    this.#rows = database.collection(place.table, place.timeout);
    this.#states = database.collection(STATE_TABLE, place.timeout);
  }

  async create(): Promise<void> {
    await this.#explained(this.#rows.createIndex({ [DATE]: 1, [KEY]: 1 }));
  }

  async readState(): Promise<string | undefined> {
    return (await this.#explained(this.#states.findOne({ [KEY]: this.place.table } as Document)))?.state as
      string | undefined;
  }

  offerState(state: string, revision: number): Promise<void> {
    const filter = { [KEY]: this.place.table, revision: revision - 1 };
    return this.#replace(this.#states, [{ filter, replacement: { revision, state } }], true);
  }

  async addColumn(): Promise<void> {}

  write(rows: readonly Row[], tentative: boolean): Promise<void> {
    const replacements = rows.map((row) => ({
      filter: { [KEY]: row[KEY], ...(tentative && { [DATE]: row[DATE], [PENDING]: { $ne: '' } }) },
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
    await this.#explained(this.#rows.updateMany(matchOf(filter), { $set: { [PENDING]: memory } }));
  }

  async remove(filter: Filter): Promise<void> {
    await this.#explained(this.#rows.deleteMany(matchOf(filter)));
  }

  #aggregate<T extends Document = Row>(pipeline: Document[]): Promise<T[]> {
    return this.#explained(this.#rows.aggregate<T>(pipeline, { allowDiskUse: true }).toArray());
  }

  /** An upsert whose filter spares the document that is there runs into that document's key. */
  async #replace(collection: Collection, list: { filter: Document; replacement: Document }[], maySpare: boolean) {
    const operations = list.map((one) => ({ replaceOne: { ...one, upsert: true } }));
    try {
      await collection.bulkWrite(operations, { ordered: false });
    } catch (error) {
      const faults =
        error instanceof MongoBulkWriteError && !error.result.getWriteConcernError() ? [error.writeErrors].flat() : [];
      if (maySpare && faults.length > 0 && faults.every(({ code }) => code === DUPLICATE_KEY)) return;
      throw this.database.explain(error);
    }
  }

  #explained<T>(call: Promise<T>): Promise<T> {
    return call.catch((error: unknown) => Promise.reject(this.database.explain(error)));
  }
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
