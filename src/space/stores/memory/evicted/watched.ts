import { getOrAdd } from '../../../../common/collections.js';
import { isMultiValued } from '../../../../query/path.js';
import { pathsOf } from '../../../../query/predicate.js';
import type { Condition, Path } from '../../../../query/syntax.js';
import type { SpaceType } from '../../../entries/types/space-type.js';
import type { Selection } from '../../store.js';

const MOST_PATHS = 8;

const keys = new WeakMap<Selection, unknown>();

/** What the selections that have the same matches in the same order share. */
export function keyOfSelection(selection: Selection): unknown {
  const { query, grouped } = selection;
  return getOrAdd(keys, selection, () => {
    const text = textOf(query.condition);
    return text === undefined ? (grouped ? query.condition : query) : JSON.stringify([text, query.orderBy, grouped]);
  });
}

/** Undefined if an operand is an object other than a Date, for which no text says all. */
function textOf(condition: Condition): string | undefined {
  if ('conditions' in condition) return joined(condition.kind, condition.conditions.map(textOf));
  const { path, ...test } = condition;
  const fields = Object.entries(test).map(([name, value]) =>
    joined(name, (name === 'values' ? (value as unknown[]) : [value]).map(textOfValue)),
  );
  return joined(JSON.stringify(path.text), fields);
}

function textOfValue(value: unknown): string | undefined {
  if (value instanceof Date) return `date ${value.getTime()}`;
  if (typeof value === 'object') return value === null ? 'null' : undefined;
  return typeof value === 'string' ? JSON.stringify(value) : `${typeof value} ${String(value as number)}`;
}

function joined(name: string, parts: readonly (string | undefined)[]): string | undefined {
  return parts.includes(undefined) ? undefined : `${name}(${parts.join()})`;
}

/** The selections that containers watch. What is known of them is kept, and blocks summarise their paths. */
export class Watched {
  readonly #watches = new Set<{ selection: Selection }>();

  add(selection: Selection): () => void {
    const watch = { selection };
    this.#watches.add(watch);
    return () => void this.#watches.delete(watch);
  }

  on(type: SpaceType): Selection[] {
    return [...this.#watches].map(({ selection }) => selection).filter((selection) => type.isA(selection.type));
  }

  pathsIn(type: SpaceType): Path[] {
    const paths = this.on(type).flatMap(({ query }) => pathsOf(query.condition));
    const byText = new Map(paths.filter((path) => !isMultiValued(path)).map((path) => [path.text, path]));
    return [...byText.values()].slice(0, MOST_PATHS);
  }
}
