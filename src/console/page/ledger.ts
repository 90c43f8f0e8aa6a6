import type { LedgerStatus, Status } from '../api-types.js';
import { byId, html, keyedList, setText, type View } from './dom.js';
import { figure } from './format.js';

const COLUMNS = [
  ['written', 'Written'],
  ['waiting', 'Waiting'],
  ['inFlight', 'In flight'],
  ['parked', 'Parked'],
  ['archived', 'Archived'],
  ['taken', 'Taken'],
  ['replaced', 'Replaced'],
  ['expired', 'Expired'],
  ['discarded', 'Discarded'],
  ['letGo', 'Let go'],
] as const;

interface Row extends LedgerStatus {
  readonly space: string;
}

byId('ledger-head').append(...COLUMNS.map(([, title]) => html('th', 'figure', title)));
const showRows = keyedList<Row>(byId('ledger'), ({ space, type }) => JSON.stringify([space, type]), viewOf);

export function showLedger({ spaces }: Status): void {
  const rows = spaces.flatMap(({ name, ledger }) => (ledger ?? []).map((line) => ({ ...line, space: name })));
  byId('ledger-section').hidden = rows.length === 0;
  showRows(rows);
}

function viewOf({ space, type }: Row): View<Row> {
  const cells = COLUMNS.map(() => html('td', 'figure'));
  cells.forEach((cell, at) => (cell.dataset.label = COLUMNS[at]![1]));
  const note = html('span', 'muted');
  return {
    element: html('tbody', '', html('tr', '', html('th', '', type, note), ...cells)),
    show(row) {
      const backlogs = Object.entries(row.backlogs ?? {}).filter(([, entries]) => entries > 0);
      setText(note, [space, ...backlogs.map(([name, entries]) => `${figure(entries)} for ${name}`)].join(' · '));
      COLUMNS.forEach(([name], at) => setText(cells[at]!, figure(row[name])));
    },
  };
}
