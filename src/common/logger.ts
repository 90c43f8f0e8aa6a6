import { destination, pino } from 'pino';

/** Where spaceunit reports what it does. A pino logger fits as it is. */
export interface Logger {
  debug(fields: object, message: string): void;
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

let standardError: Logger | undefined;

/** Serves whatever was given no logger: warnings and errors, as JSON lines on standard error. */
export function defaultLogger(): Logger {
  return (standardError ??= pino({ level: 'warn', base: null }, destination({ fd: 2, sync: true })));
}
