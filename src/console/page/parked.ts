import type {
  ContainerStatus,
  Discarded,
  ParkedChoice,
  ParkedItem,
  ParkedList,
  Replayed,
  Status,
} from '../api-types.js';
import { actionButton } from './actions.js';
import { containerPath, get, post } from './api.js';
import { byId, html, keyedList, setText, type View } from './dom.js';
import { counted, figure, entryCount } from './format.js';

const MOST_SHOWN = 20;
/** Listing reads all of a container's parked entries, so it is done only after a change, and not more often than this. */
const REST = 3000;

const showGroups = keyedList<ContainerStatus>(byId('parked'), ({ name }) => name, groupOf);

export function showParked({ containers }: Status): void {
  const troubled = containers.filter(({ parked }) => parked > 0);
  byId('no-parked').hidden = troubled.length > 0;
  showGroups(troubled);
}

function groupOf({ name }: ContainerStatus): View<ContainerStatus> {
  const [count, list] = [html('span', 'muted'), html('ul')];
  let shown = '';
  let restUntil = 0;

  async function unpark(fate: 'replay' | 'discard', choice: ParkedChoice): Promise<string> {
    const answer = await post<Partial<Replayed & Discarded>>(`${containerPath(name)}/parked/${fate}`, choice);
    [shown, restUntil] = ['', 0];
    return `${fate === 'replay' ? 'Replayed' : 'Discarded'} ${entryCount(answer.replayed ?? answer.discarded!)}.`;
  }

  function itemOf({ id, type, error, attempts, parkedAt, entry }: ParkedItem): View<ParkedItem> {
    const label = `${type} ${JSON.stringify(id)}`;
    const buttons = [
      actionButton('Replay', () => unpark('replay', { ids: [id] })),
      actionButton('Discard', async () =>
        confirm(`Delete ${label} for good?`) ? unpark('discard', { ids: [id] }) : undefined,
      ),
    ];
    for (const button of buttons) button.ariaLabel = `${button.textContent} ${label}`;
    const history = `${counted(attempts, 'attempt')} · ${new Date(parkedAt).toLocaleString()}`;
    const element = html(
      'li',
      '',
      html('div', 'bar', html('p', '', html('b', '', label), html('span', 'muted', history)), ...buttons),
      html('code', 'problem', error),
      html('pre', 'entry', entry ? JSON.stringify(entry) : 'Too large to show.'),
    );
    return { element, show() {} };
  }

  const showItems = keyedList<ParkedItem>(
    list,
    ({ type, id, parkedAt }) => JSON.stringify([type, id, parkedAt]),
    itemOf,
  );

  async function load(mark: string): Promise<void> {
    restUntil = Infinity;
    const { total, entries } = await get<ParkedList>(`${containerPath(name)}/parked?limit=${MOST_SHOWN}`);
    showItems(entries);
    setText(count, total > entries.length ? `the oldest ${entries.length} of ${figure(total)}` : entryCount(total));
    shown = mark;
  }

  function show({ parked, failures }: ContainerStatus): void {
    const mark = `${parked} ${failures}`;
    if (mark === shown || performance.now() < restUntil) return;
    void load(mark)
      .catch((error: Error) => setText(count, error.message))
      .finally(() => (restUntil = performance.now() + REST));
  }

  const replayAll = actionButton('Replay all', () => unpark('replay', { all: true }));
  replayAll.ariaLabel = `Replay all of ${name}`;
  return { element: html('div', '', html('div', 'bar', html('h3', '', name, count), replayAll), list), show };
}
