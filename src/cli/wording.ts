import { counted, withCommas } from '../common/counted.js';
import { ConfigurationError, type Diagnostic, formatDiagnostic } from '../common/diagnostic.js';
import { messageOf, SpaceUnitError } from '../common/errors.js';
import { maskSecrets } from '../config/mask-secrets.js';
import { LEDGER_FIGURES, type LedgerLine } from '../space/stores/ledger.js';

const TOP_FRAME = /^ +at (?:.*\()?((?!.*node:)[^(\n]+:\d+:\d+)\)?$/m;

export function entries(count: number): string {
  return counted(count, 'entry', 'entries');
}

/** A line of a ledger as a sum, without the figures that are 0. */
export function ledgerSum(
  typeName: string,
  line: Omit<LedgerLine, 'typeName'>,
  backlogs: Readonly<Record<string, number>> = {},
): string {
  const [written, ...parts] = LEDGER_FIGURES.filter((figure) => figure === 'written' || line[figure] !== 0).map(
    (figure) => `${withCommas(line[figure])} ${figure.replace(/[A-Z]/, ' $&').toLowerCase()}`,
  );
  const waiting = Object.entries(backlogs).flatMap(([name, count]) =>
    count > 0 ? `; ${name} lacks ${entries(count)}` : [],
  );
  return `${typeName}, since the space began: ${written} = ${parts.join(' + ')}${waiting.join('')}`;
}

/** What a container's count of entries does not show. */
export function unseenBy({ letGo, missed }: { letGo: number; missed: number }): string[] {
  return [
    ...(letGo > 0 ? [`its exception handler let go of ${entries(letGo)} whose call had failed`] : []),
    ...(missed > 0 ? [`it missed ${counted(missed, 'change')} of the space`] : []),
  ];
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
