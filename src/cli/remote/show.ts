import { stringify } from 'lossless-json';
import type { ContainerStatus, ParkedList, Status } from '../../console/api-types.js';
import { print } from '../terminal.js';
import { counted, entries, ledgerSum, unseenBy } from '../wording.js';

const HOMES = { memory: 'in memory only', disk: 'on disk', grid: 'on the grid' };

export function printJson(value: unknown): void {
  print(stringify(value)!);
}

export function printStatus({
  unit,
  state,
  startedAt,
  access,
  instances,
  spaces,
  containers,
  rollovers,
}: Status): void {
  print(`${unit} is ${state}, started ${startedAt}.${access === 'disabled' ? ' Queries are disabled.' : ''}`);
  for (const { name, entries: size, storage, ledger } of spaces) {
    print(`The space "${name}" has ${entries(size)}, ${HOMES[storage]}.`);
    for (const line of ledger ?? []) print(`  ${ledgerSum(line.type, line)}`);
  }
  for (const { name, coldDates, rolling, lastError } of rollovers) {
    const now = rolling ? `, and is moving ${rolling.date} (${rolling.step})` : '';
    print(
      `${name} has rolled ${counted(coldDates.length, 'date')}${now}.${lastError ? `\nLast error: ${lastError}` : ''}`,
    );
  }
  if (instances.length > 1) {
    printTable(
      ['INSTANCE', 'ROLE', 'PROCESS', 'ENTRIES'],
      instances.map(({ name, role, pid, entries }) => [name, role, pid, entries]),
    );
  }
  printTable(
    ['CONTAINER', 'STATE', 'PROCESSED', 'BACKLOG', 'PARKED', 'FAILURES'],
    containers.map((one) => [one.name, one.state, one.processed, one.backlog, one.parked, one.failures]),
  );
  for (const one of containers) for (const line of unseenBy(one)) print(`${one.name}: ${line}.`);
  containers.forEach(printLastError);
}

function printLastError({ name, state, inFlight, lastError, nextRetryAt }: ContainerStatus): void {
  if (!lastError) return;
  const isRetrying = inFlight > 0 && (state === 'retrying' || state === 'needs-setup');
  const retry = nextRetryAt ? `, and retries at ${nextRetryAt}` : isRetrying ? ', and is retrying now' : '';
  print(`${name} last failed at ${lastError.at}${retry}:\n${lastError.message}`);
}

export function printParked(container: string, { total, entries: listed }: ParkedList): void {
  print(`${container} has parked ${entries(total)}${listed.length < total ? `; ${listed.length} are listed` : ''}.`);
  for (const { type, id, attempts, parkedAt, error } of listed) {
    print(`  ${type} ${stringify(id)}, at ${parkedAt} after ${counted(attempts, 'attempt')}: ${error}`);
  }
}

function printTable(head: readonly string[], body: readonly (string | number | null)[][]): void {
  if (body.length === 0) return;
  const rows = [head, ...body.map((row) => row.map((cell) => String(cell ?? '?')))];
  const widths = head.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)));
  print('');
  for (const row of rows)
    print(
      row
        .map((cell, column) => cell.padEnd(widths[column]!))
        .join('  ')
        .trimEnd(),
    );
}
