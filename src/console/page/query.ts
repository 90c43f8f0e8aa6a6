import type { QueryResult, Status } from '../api-types.js';
import { post } from './api.js';
import { byId, html, keyedList } from './dom.js';
import { entryCount } from './format.js';

const type = byId<HTMLInputElement>('type');
const where = byId<HTMLInputElement>('where');
const limit = byId<HTMLInputElement>('limit');
const showOptions = keyedList<string>(byId('types'), String, (name) => ({ element: new Option(name), show() {} }));
let latest = 0;

byId('query').addEventListener('submit', (event) => {
  event.preventDefault();
  void run();
});

export function showTypes({ spaces }: Status): void {
  const types = [...new Set(spaces.flatMap((space) => space.types))];
  showOptions(types);
  // A default gives way to whatever has been typed.
  type.defaultValue ||= types[0] ?? '';
}

async function run(): Promise<void> {
  const turn = ++latest;
  const query = { type: type.value.trim(), where: where.value, limit: limit.valueAsNumber };
  const outcome = await post<QueryResult>('api/query', query).catch((error: Error) => error);
  if (turn !== latest) return;
  const result = outcome instanceof Error ? undefined : outcome;
  byId('query-problem').textContent = outcome instanceof Error ? outcome.message : '';
  byId('query-summary').textContent = result
    ? `${entryCount(result.entries.length)}${result.truncated ? ', and there are more' : ''}`
    : '';
  byId('results').replaceChildren(
    ...(result?.entries ?? []).map((entry) => html('li', '', html('pre', 'entry', JSON.stringify(entry)))),
  );
}
