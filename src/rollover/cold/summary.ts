import { parsePath } from '../../query/path.js';
import type { Measure, Subtotal } from '../totals.js';
import { type Column, valueIn } from './columns.js';
import { columnAt, mayHoldTimeText } from './push-down.js';
import { type Cell, type ColdTable, type Figure, type Filter, KEY } from '../../connectors/cold-table.js';

const ADDABLE = ['integer', 'number', 'bigint'];

/** Has the database compute subtotals. Undefined if it cannot do that as the space would. */
export async function summarize(
  table: ColdTable,
  filter: Filter,
  columns: readonly Column[],
  { groupBy, measures }: { readonly groupBy: readonly string[]; readonly measures: readonly Measure[] },
): Promise<Subtotal[] | undefined> {
  const key: Column = { name: KEY, content: 'text', exists: true };
  const find = (path: string) => (path === '*' ? key : columnAt(parsePath(path), columns));
  const grouped = groupBy.map(find);
  const measured = measures.map(({ path }) => find(path));
  if ([...grouped, ...measured].includes(undefined)) return undefined;

  const groups = [...new Set(grouped.filter(isColumn).map(({ name }) => name))];
  const figures: Figure[] = [{ kind: 'count', column: KEY }];
  const places: number[] = [];
  for (const [at, { kind }] of measures.entries()) {
    const column = measured[at];
    places.push(groups.length + figures.length);
    if (!isColumn(column)) continue;
    if (kind === 'sum' && !ADDABLE.includes(column.content)) return undefined;
    const kinds = kind === 'sum' ? (['sum', 'magnitude'] as const) : [kind];
    figures.push(...kinds.map((one) => ({ kind: one, column: column.name })));
  }

  const ordered = figures.filter(({ kind }) => kind === 'min' || kind === 'max').map(({ column }) => column);
  if (await mayHoldTimeText(table, filter, ordered, columns)) return undefined;

  const rows = (await table.summarize(filter, groups, figures)).filter((cells) => Number(cells[groups.length]) > 0);
  const mayBeRounded = (cells: Cell[]): boolean =>
    figures.some(({ kind }, at) => kind === 'magnitude' && Number(cells[groups.length + at]) > Number.MAX_SAFE_INTEGER);
  if (rows.some(mayBeRounded)) return undefined;
  return rows.map((cells) => [
    ...grouped.map((column) =>
      isColumn(column) ? valueIn(cells[groups.indexOf(column.name)]!, column.content) : null,
    ),
    ...measures.map(({ kind }, at) => {
      const [column, place] = [measured[at], places[at]!];
      if (!isColumn(column)) return kind === 'count' ? 0 : null;
      // MongoDB's sum of nothing is 0, which the count after it shows.
      if (kind === 'sum' && Number(cells[places[at + 1]!]) === 0) return null;
      return valueIn(cells[place]!, kind === 'count' ? 'integer' : column.content);
    }),
  ]);
}

function isColumn(column: Column | 'absent' | undefined): column is Column {
  return typeof column === 'object';
}
