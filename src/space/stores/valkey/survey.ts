import { AS_COMMITTED, type GridStore, type Selection } from '../store.js';
import type { Survey } from '../survey.js';
import type { Partition } from './partition.js';
import { escaped } from './sort-key.js';

type Figures = [number, number, number, number, number, number, number];

/** A count can take a read of every entry. So the matches are counted only if all entries together would be too many. */
export async function survey(
  store: GridStore,
  partition: Partition,
  typeNames: readonly string[],
  selection: Selection,
  enoughBytes: number,
): Promise<Survey> {
  const types = Object.fromEntries(typeNames.map((name) => [escaped(name), true]));
  const reply = await partition.run<string[]>('survey', { types });
  const figures = reply.map((figure) => (figure === '' ? Infinity : Number(figure))) as Figures;
  const [all, allBytes, entriesLeft, bytesLeft, memoryLeft, memory, leaseLeft] = figures;
  const surveyOf = (entries: number): Survey => {
    const share = entries / Math.max(1, all);
    const bytes = share * allBytes;
    const crowded = entries >= entriesLeft || bytes >= bytesLeft || share * memory >= memoryLeft;
    return { entries, bytes, crowded, leaseLeft };
  };
  if (!(await store.hasWork(selection))) return { entries: 0, bytes: 0, crowded: false, leaseLeft: Infinity };
  const atMost = surveyOf(Math.max(1, all));
  if (!atMost.crowded && atMost.bytes < enoughBytes) return atMost;
  return surveyOf(
    await store.count({ ...selection, fifo: false, grouped: false }, { ...AS_COMMITTED, access: 'look' }),
  );
}
