export { DateRollover, type DateRolloverOptions } from './date-rollover.js';
export { QueriesBlockedError, RolloverError } from './errors.js';
export type { RolloverDate, RolloverStats, RollProgress, RollResult, RollStep } from './stats.js';
