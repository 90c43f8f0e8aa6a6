import { option, type OptionsOf, type SettingsOf } from '../common/declaration.js';
import { OptionError } from '../common/options.js';
import { LONGEST_TIMER } from '../common/timer.js';
import { tablePath } from '../connectors/mapping.js';
import { TableClient } from '../connectors/tables.js';
import { GigaSpace } from '../space/api/giga-space.js';
import { Calendar } from './calendar.js';

/** What says which entries are rolled, when, and into which table. */
export const ROLL_OPTIONS = {
  /** The name of the type in the space. */
  typeName: option.text().required(),
  /** The property that holds the date: a Date, ISO text or an integer. */
  dateProperty: option.text().required(),
  /** How many of the newest dates stay in memory. Without it, a date is rolled only by name. */
  keep: option.integer({ min: 1 }),
  /** When to roll, such as `0 1 * * *`. By default each minute if `keep` is given, else never. */
  cron: option.text({ mayBeEmpty: true }),
  /** Where days begin and end, for Dates and for `cron`. */
  timeZone: option.text().default('UTC'),
  /** The table or collection, which is created on first use. By default the type's name and `_cold`. */
  table: option.text(),
  /** How many entries move at a time. */
  batchSize: option.integer({ min: 1 }).default(500),
  /** How many milliseconds to wait for each answer of the database, and for entries that transactions hold. */
  timeout: option.milliseconds({ min: 1 }).default(30_000),
};

export const DATE_ROLLOVER_OPTIONS = {
  /** All partitions of its space are rolled and queried, clustered or not. A unit that has only one need not name it. */
  gigaSpace: option.instance(GigaSpace).required(),
  /** The SQL or MongoDB data source that takes the older dates. It needs no mapping for the type. */
  dataSource: option.instance<TableClient>(TableClient, 'an SQL or MongoDB data source').required(),
  ...ROLL_OPTIONS,
  logger: option.logger(),
};

export interface DateRolloverOptions extends OptionsOf<typeof DATE_ROLLOVER_OPTIONS> {}

export type RolloverSettings = ReturnType<typeof rolloverSettings>;

/** PostgreSQL cuts names at 63 bytes, and that of the index is longer than the table's. */
const LONGEST_TABLE_NAME = 58;

export function rolloverSettings(options: SettingsOf<typeof ROLL_OPTIONS>) {
  const { typeName, table = `${typeName}_cold`, keep } = options;
  if (Buffer.byteLength(table) > LONGEST_TABLE_NAME || /[?$]/.test(table)) {
    throw new OptionError('table', `must have at most ${LONGEST_TABLE_NAME} bytes and no ? or $, unlike "${table}"`);
  }
  return {
    typeName,
    table,
    path: tablePath(options.table, table),
    keep,
    cron: options.cron ?? (keep === undefined ? undefined : '* * * * *'),
    calendar: new Calendar(options.dateProperty, options.timeZone),
    batchSize: options.batchSize,
    timeout: Math.min(options.timeout, LONGEST_TIMER),
  };
}
