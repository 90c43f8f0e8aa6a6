import { text } from '../connectors/shared/options.js';
import type { Logger } from '../common/logger.js';
import { checkOptionNames, OptionError, wholeNumber } from '../common/options.js';
import { TableClient } from '../connectors/tables.js';
import type { GigaSpace } from '../space/api/giga-space.js';
import { Calendar } from './calendar.js';

export interface DateRolloverOptions {
  /** All partitions of its space are rolled and queried, whether it is clustered or not. */
  readonly gigaSpace: GigaSpace;
  /** An SqlDataSource or a MongoDataSource. It needs no mapping for the type. */
  readonly dataSource: TableClient;
  readonly typeName: string;
  /** It holds a Date, ISO text or an integer. */
  readonly dateProperty: string;
  /** How many of the newest dates stay in memory. */
  readonly keep?: number;
  /** When `roll()` runs by itself, once started. By default each minute if `keep` is given, else never. */
  readonly cron?: string;
  /** Where days begin and end, for Dates and for `cron`. Default UTC. */
  readonly timeZone?: string;
  /** The table or collection of the cold tier. By default the type's name and `_cold`. */
  readonly table?: string;
  /** How many entries move at a time. Default 500. */
  readonly batchSize?: number;
  /** Milliseconds to wait for each answer of the database, and for entries that transactions hold. Default 30000. */
  readonly timeout?: number;
  readonly logger?: Logger;
}

const OPTIONS: readonly (keyof DateRolloverOptions)[] = [
  'gigaSpace',
  'dataSource',
  'typeName',
  'dateProperty',
  'keep',
  'cron',
  'timeZone',
  'table',
  'batchSize',
  'timeout',
  'logger',
];

export type RolloverSettings = ReturnType<typeof rolloverSettings>;

/** PostgreSQL cuts names at 63 bytes, and that of the index is longer than the table's. */
const LONGEST_TABLE_NAME = 58;

export function rolloverSettings(options: Omit<DateRolloverOptions, 'gigaSpace' | 'dataSource'>) {
  checkOptionNames(options, OPTIONS);
  const typeName = text('typeName', options.typeName);
  const table = text('table', options.table ?? `${typeName}_cold`);
  if (Buffer.byteLength(table) > LONGEST_TABLE_NAME || /[?$]/.test(table)) {
    throw new OptionError('table', `must have at most ${LONGEST_TABLE_NAME} bytes and no ? or $, unlike "${table}"`);
  }
  const keep = options.keep === undefined ? undefined : wholeNumber('keep', options.keep, 1);
  return {
    typeName,
    table,
    keep,
    cron: options.cron ?? (keep === undefined ? undefined : '* * * * *'),
    calendar: new Calendar(text('dateProperty', options.dateProperty), options.timeZone ?? 'UTC'),
    batchSize: wholeNumber('batchSize', options.batchSize ?? 500, 1),
    timeout: Math.min(wholeNumber('timeout', options.timeout ?? 30_000, 1), 2 ** 31 - 1),
  };
}
