import { SpaceUnitError } from './errors.js';

/** A place in a file. Lines and columns count from 1. */
export interface SourceLocation {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** The text of that line, with passwords masked. */
  readonly sourceLine?: string;
}

/** The line and the column of the character that follows a text. */
export function positionAfter(text: string): { line: number; column: number } {
  const lines = text.split('\n');
  return { line: lines.length, column: lines.at(-1)!.length + 1 };
}

export interface Diagnostic extends SourceLocation {
  readonly severity: 'error' | 'warning';
  readonly message: string;
  /** What to write instead, as a sentence. */
  readonly suggestion?: string;
}

/** Collects problems, so that one pass reports them all. */
export class Diagnostics {
  readonly all: Diagnostic[] = [];

  error(at: SourceLocation, message: string, suggestion?: string): void {
    this.#add('error', at, message, suggestion);
  }

  warning(at: SourceLocation, message: string, suggestion?: string): void {
    this.#add('warning', at, message, suggestion);
  }

  /** Reports a Problem where it knows itself to be, or else at `at`. Any other error is thrown on. */
  report(error: unknown, at: SourceLocation): undefined {
    if (!(error instanceof Problem)) throw error;
    this.error(error.at ?? at, error.message, error.suggestion);
  }

  #add(severity: Diagnostic['severity'], at: SourceLocation, message: string, suggestion?: string): void {
    const { file, line, column, sourceLine } = at;
    this.all.push({ file, line, column, severity, message, suggestion, sourceLine });
  }
}

export function formatDiagnostic(diagnostic: Diagnostic): string {
  const { file, line, column, severity, message, sourceLine, suggestion } = diagnostic;
  const lines = [`${file}:${line}:${column}: ${severity}: ${message}`];
  if (sourceLine !== undefined) {
    lines.push(`  ${sourceLine}`, `  ${sourceLine.slice(0, column - 1).replace(/[^\t]/g, ' ')}^`);
  }
  if (suggestion !== undefined) lines.push(`  ${suggestion}`);
  return lines.join('\n');
}

/** A unit cannot start as it is configured. */
export class ConfigurationError extends SpaceUnitError {
  constructor(
    readonly diagnostics: readonly Diagnostic[],
    options?: ErrorOptions,
  ) {
    super(diagnostics.map(formatDiagnostic).join('\n'), options);
  }
}

/** A mistake that ends one step, such as reading a file. The caller reports it and goes on with the next. */
export class Problem extends SpaceUnitError {
  constructor(
    message: string,
    readonly suggestion?: string,
    readonly at?: SourceLocation,
  ) {
    super(message);
  }
}

/** Runs a step, and reports its Problem. */
export function attempt<T>(diagnostics: Diagnostics, at: SourceLocation, step: () => T): T | undefined {
  try {
    return step();
  } catch (error) {
    return diagnostics.report(error, at);
  }
}
