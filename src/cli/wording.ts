import { ConfigurationError, type Diagnostic, formatDiagnostic } from '../common/diagnostic.js';
import { messageOf, SpaceUnitError } from '../common/errors.js';
import { maskSecrets } from '../config/mask-secrets.js';

const TOP_FRAME = /^ +at (?:.*\()?((?!.*node:)[^(\n]+:\d+:\d+)\)?$/m;

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString('en-US')} ${count === 1 ? one : many}`;
}

export function entries(count: number): string {
  return counted(count, 'entry', 'entries');
}

/** An error's message, and for one that neither spaceunit nor the system has explained, where it was thrown. */
export function explain(error: unknown): string {
  const unexplained = error instanceof Error && !(error instanceof SpaceUnitError) && !('syscall' in error);
  const place = unexplained ? TOP_FRAME.exec(error.stack ?? '')?.[1] : undefined;
  return place ? `${messageOf(error)} (${place})` : messageOf(error);
}

/** What to log of a failure: each diagnostic of a configuration, or else its explanation. */
export function messagesOf(error: unknown): string[] {
  return error instanceof ConfigurationError
    ? error.diagnostics.map(withoutSecrets).map(formatDiagnostic)
    : [explain(error)];
}

/** The source line is masked already, but a message may quote what a bean threw. */
export function withoutSecrets(diagnostic: Diagnostic): Diagnostic {
  return { ...diagnostic, message: maskSecrets(diagnostic.message) };
}
