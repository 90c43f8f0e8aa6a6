import { type Diagnostic, formatDiagnostic } from '../../common/diagnostic.js';
import type { PlaceholderFlags } from '../placeholders.js';
import { ChildCommand } from './child-command.js';

/** The errors that `validate` finds in the unit as it is now. */
export async function problemsOf(path: string, flags: PlaceholderFlags, signal: AbortSignal): Promise<string[]> {
  const values = (flags.D ?? []).flatMap((pair) => ['-D', pair]);
  if (flags.properties !== undefined) values.push('--properties', flags.properties);
  const check = new ChildCommand(['validate', '--format', 'json', ...values, '--', path], { captured: true });
  const giveUp = (): void => void check.stop();
  signal.addEventListener('abort', giveUp);
  const [status, output] = await Promise.all([check.ended, check.output()]);
  signal.removeEventListener('abort', giveUp);
  if (status === 0) return [];
  const report = /^\[\{.*(?=\n$)/m.exec(output)?.[0];
  if (report === undefined) return [`Loading the unit failed. "spaceunit validate ${path}" shows why.`];
  return (JSON.parse(report) as Diagnostic[]).filter(({ severity }) => severity === 'error').map(formatDiagnostic);
}
