import type { RolloverStatus, Status } from '../api-types.js';
import { byId, html, keyedList, setText, type View } from './dom.js';
import { counted, figure } from './format.js';

const showAll = keyedList<RolloverStatus>(byId('rollovers'), ({ name }) => name, viewOf);

export function showRollovers({ rollovers }: Status): void {
  byId('rollover-section').hidden = rollovers.length === 0;
  showAll(rollovers);
}

function viewOf({ name, type }: RolloverStatus): View<RolloverStatus> {
  const [note, problem] = [html('p', 'muted'), html('code', 'problem')];
  return {
    element: html('li', '', html('b', '', name), note, problem),
    show({ coldDates, rolling, lastError }) {
      const cold = `${counted(coldDates.length, 'date')} in the database${coldDates.length > 0 ? `, up to ${coldDates.at(-1)}` : ''}`;
      const moving = rolling ? ` · ${rolling.step} ${rolling.date}, at entry ${figure(rolling.entries)}` : '';
      setText(note, `${type} · ${cold}${moving}`);
      setText(problem, lastError ?? '');
    },
  };
}
