import { pino } from 'pino';
import type { Logger } from '../common/logger.js';
import { maskSecrets } from '../config/mask-secrets.js';
import { printError } from './terminal.js';
import { explain } from './wording.js';

export interface LogOptions {
  readonly logLevel: string;
  readonly logFormat: string;
}

interface LogRecord {
  readonly level: string;
  readonly time: string;
  readonly msg: string;
  readonly err?: string;
}

/** Editors and people expect a diagnostic at the start of its line. */
const DIAGNOSTIC = /^[^\n]+:\d+:\d+: (?:error|warning): /;

/** Writes to standard error, for people or as JSON lines. Only the level `debug` shows stack traces. */
export function createLogger({ logLevel, logFormat }: LogOptions): Logger {
  const withStacks = logLevel === 'debug';
  const asText = ({ level, time, msg, err }: LogRecord): string =>
    DIAGNOSTIC.test(msg) ? msg : `${time} ${level.padEnd(5)} ${msg}${withStacks && err ? `\n${err}` : ''}`;

  return pino(
    {
      level: logLevel,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      serializers: {
        // The rest of a diagnostic is its source line, masked already, and advice that must stay legible.
        msg: (text: string) => (DIAGNOSTIC.test(text) ? text.replace(/.*/, maskSecrets) : maskSecrets(text)),
        err: (error: unknown) => maskSecrets((withStacks && error instanceof Error && error.stack) || explain(error)),
      },
    },
    { write: (line) => printError(logFormat === 'json' ? line.trimEnd() : asText(JSON.parse(line) as LogRecord)) },
  );
}
