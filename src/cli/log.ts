import { pino } from 'pino';
import { ConfigurationError, formatDiagnostic } from '../common/diagnostic.js';
import type { Logger } from '../common/logger.js';
import { maskSecrets } from '../config/mask-secrets.js';
import { coloured, printError } from './terminal.js';
import { explain, withoutSecrets } from './wording.js';

export interface LogOptions {
  readonly logLevel: string;
  readonly logFormat: string;
}

interface LogRecord {
  readonly level: keyof typeof LEVEL_COLOURS;
  readonly time: string;
  readonly msg: string;
  readonly err?: string;
}

const LEVEL_COLOURS = { debug: 'dim', info: 'cyan', warn: 'yellow', error: 'red' } as const;

/** Editors and people expect a diagnostic at the start of its line. */
const DIAGNOSTIC = /^[^\n]+:\d+:\d+: (?:error|warning): /;

/**
 * Writes to standard error, for people or as JSON lines. The format `auto` goes by whether that is a terminal, and
 * keeps diagnostics as text either way. Only the level `debug` shows stack traces.
 */
export function createLogger({ logLevel, logFormat }: LogOptions, instance?: string): Logger {
  const withStacks = logLevel === 'debug';
  const isText = logFormat === 'text' || (logFormat === 'auto' && process.stderr.isTTY);

  function write(line: string): void {
    const { level, time, msg, err } = JSON.parse(line) as LogRecord;
    const isDiagnostic = DIAGNOSTIC.test(msg);
    // An instance's supervisor has shown the configuration's warnings, once for all.
    if (isDiagnostic && level === 'warn' && instance !== undefined) return;
    if (isDiagnostic && logFormat !== 'json') return printError(msg, withColouredSeverity);
    if (!isText) return printError(line.trimEnd());
    const when = process.stderr.isTTY ? new Date(time).toTimeString().slice(0, 8) : time;
    const head = `${coloured('dim', when)} ${coloured(LEVEL_COLOURS[level], level.padEnd(5))}`;
    const tag = instance === undefined ? '' : `[${instance}] `;
    printError(`${tag}${msg}${withStacks && err ? `\n${err}` : ''}`, (text) => `${head} ${text}`);
  }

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
    { write },
  );
}

function withColouredSeverity(diagnostic: string): string {
  return diagnostic.replace(/(?<=:\d+: )(error|warning):/, (word) =>
    coloured(word === 'error:' ? 'red' : 'yellow', word),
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
