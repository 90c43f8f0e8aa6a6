import { type Db, type Document, MongoServerError } from 'mongodb';
import { SetupError } from '../../common/faults.js';
import { bytesIn } from '../shared/chunks.js';
import { KeyedCollection } from './collection.js';
import { type Deadline, MongoConnection, perCommand } from './connection.js';
import { DUPLICATE_KEY } from './faults.js';
import {
  callInTime,
  type Cell,
  type ColdTable,
  DATE,
  type Figure,
  type Filter,
  KEY,
  PENDING,
  type ColdTableSettings,
  type Row,
  type Sorting,
  STATE_TABLE,
} from '../cold-table.js';

const OPERATORS = { '=': '$eq', '<': '$lt', '<=': '$lte', '>': '$gt', '>=': '$gte' } as const;

/** The cold tier in MongoDB: a document for each row, without its nulls. */
export class MongoColdTable implements ColdTable {
  constructor(
    private readonly connection: MongoConnection,
    private readonly settings: ColdTableSettings,
  ) {}

  async create(): Promise<this> {
    const { table, location } = this.settings;
    if ((await this.#call(() => KeyedCollection.open(this.connection, table))).isCollated) {
      throw new SetupError(
        `"${table}" in ${location} has a collation, and a roll-over compares text exactly. Use a collection without one`,
      );
    }
    await this.#request((db, options) =>
      db.collection(this.settings.table).createIndex({ [DATE]: 1, [KEY]: 1 }, options),
    );
    return this;
  }

  async readState(): Promise<string | undefined> {
    const filter: Document = { [KEY]: this.settings.table };
    return (await this.#request((db, options) => db.collection(STATE_TABLE).findOne(filter, options)))?.state as
      string | undefined;
  }

  offerState(state: string, revision: number): Promise<void> {
    const q = { [KEY]: this.settings.table, revision: revision - 1 };
    return this.#command({ update: STATE_TABLE, updates: [{ q, u: { revision, state }, upsert: true }] }, true);
  }

  async addColumn(): Promise<void> {}

  async write(rows: readonly Row[], tentative: boolean): Promise<void> {
    for (const chunk of perCommand(rows, (row) => 3 * bytesIn(Object.values(row)) + 8192)) {
      const updates = chunk.map((row) => ({
        q: { [KEY]: row[KEY], ...(tentative && { [PENDING]: { $ne: '' } }) },
        u: Object.fromEntries(Object.entries(row).filter(([, cell]) => cell !== null)),
        upsert: true,
      }));
      await this.#command({ update: this.settings.table, updates }, tentative);
    }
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

  setPending(filter: Filter, spaceId: string): Promise<void> {
    const updates = [{ q: matchOf(filter), u: { $set: { [PENDING]: spaceId } }, multi: true }];
    return this.#command({ update: this.settings.table, updates });
  }

  remove(filter: Filter): Promise<void> {
    return this.#command({ delete: this.settings.table, deletes: [{ q: matchOf(filter), limit: 0 }] });
  }

  #aggregate<T extends Document = Row>(pipeline: Document[]): Promise<T[]> {
    return this.#request((db, options) =>
      db
        .collection(this.settings.table)
        .aggregate<T>(pipeline, { ...options, allowDiskUse: true })
        .toArray(),
    );
  }

  /** An upsert whose filter spares the document that is there runs into that document's key. */
  #command(command: Document, maySpare = false): Promise<void> {
    return this.#call(async (deadline) => {
      const errors = await this.connection.command(command, deadline);
      const error = errors.find(({ code }) => !maySpare || code !== DUPLICATE_KEY);
      if (error) throw new MongoServerError({ ...error });
    });
  }

  #request<T>(send: (db: Db, options: Deadline) => Promise<T>): Promise<T> {
    return this.#call((deadline) => this.connection.request(send, deadline));
  }

  #call<T>(call: (deadline: Deadline) => Promise<T>): Promise<T> {
    return callInTime(this.connection, this.settings, (signal) => call({ signal, maxTimeMS: this.settings.timeout }));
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
