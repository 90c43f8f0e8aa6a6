import { SpaceUnitError } from './errors.js';

/** A place in a file. Lines and columns count from 1. */
export interface SourceLocation {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** The text of that line, with passwords masked. */
  readonly sourceLine?: string;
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

  #add(severity: Diagnostic['severity'], at: SourceLocation, message: string, suggestion?: string): void {
    const { file, line, column, sourceLine } = at;
    this.all.push({ file, line, column, severity, message, suggestion, sourceLine });
  }
}

export function formatDiagnostic({
  file,
  line,
  column,
  severity,
  message,
  sourceLine,
  suggestion,
}: Diagnostic): string {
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
