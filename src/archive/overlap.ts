import type { Condition } from '../query/syntax.js';
import { areDisjoint } from './disjoint.js';

/** What a template selects. */
export interface Scope {
  /** The names of its type's ancestors, and last its own. */
  readonly lineage: readonly string[];
  readonly condition: Condition;
}

export const SPLIT_REMEDY =
  'Give them conditions that exclude each other, or use one container whose handler writes to both archives.';

/** Why two containers with different archives cannot both run, unless no entry can match both templates. */
export function splitBetween(names: readonly [string, string], a: Scope, b: Scope): string | undefined {
  const narrower = [a, b].find(({ lineage }) => [a, b].every((scope) => lineage.includes(scope.lineage.at(-1)!)));
  if (!narrower || areDisjoint(a.condition, b.condition)) return undefined;
  const both = `the archive containers "${names[0]}" and "${names[1]}"`;
  return `one ${narrower.lineage.at(-1)} can match ${both}, so each of their archives would get only some of the entries`;
}
