import { pino } from 'pino';
import { ConfigurationError, formatDiagnostic } from '../common/diagnostic.js';
import type { Logger } from '../common/logger.js';
import { maskSecrets } from '../config/mask-secrets.js';
import { printError } from './terminal.js';
import { explain, withoutSecrets } from './wording.js';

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

export function isDiagnostic(message: string): boolean {
  return DIAGNOSTIC.test(message);
}

/** Writes to standard error, for people or as JSON lines. Only the level `debug` shows stack traces. */
export function createLogger({ logLevel, logFormat }: LogOptions, instance?: string): Logger {
  const tag = instance === undefined ? '' : `[${instance}] `;
  const withStacks = logLevel === 'debug';
  const asText = ({ level, time, msg, err }: LogRecord): string =>
    DIAGNOSTIC.test(msg) ? msg : `${time} ${level.padEnd(5)} ${tag}${msg}${withStacks && err ? `\n${err}` : ''}`;

  return pino(
    {
      level: logLevel,
      base: instance === undefined ? null : { instance },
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

export function logFailure(error: unknown, logger: Logger): void {
  if (!(error instanceof ConfigurationError)) return logger.error({ err: error }, explain(error));
  for (const diagnostic of error.diagnostics) {
    const { file, line, column } = diagnostic;
    logger.error({ file, line, column }, formatDiagnostic(withoutSecrets(diagnostic)));
  }
  if (error.cause !== undefined) logger.debug({ err: error.cause }, 'The cause:');
}
