import { isDeepStrictEqual } from 'node:util';
import { parsePath } from '../../../../query/path.js';
import { pathsOf } from '../../../../query/predicate.js';
import { SQLQuery } from '../../../../query/sql-query.js';
import { ChangeSet } from '../../../api/change-set.js';
import { changeMatches, changeOrWrite } from '../../../api/change.js';
import { bind, isArranged } from '../../../api/template.js';
import type { TypeRegistry } from '../../../entries/types/type-registry.js';
import { EntryLockedError, SpaceFullError, StorageError } from '../../../errors.js';
import type { Transaction } from '../../../transactions/transaction.js';
import type { EntryStore } from '../../store.js';
import type { Operation } from './operations.js';

/** An operation has to wait for a lock, or for a pause to end, and so has all that follows it. */
export class Blocked extends Error {
  constructor(readonly operation: Operation) {
    super();
  }
}

interface Target {
  readonly store: EntryStore;
  readonly types: TypeRegistry;
  readonly transaction: Transaction;
  readonly timeout: number;
}

/** Applies operations in order, and resolves to those that are refused for good, which have had no effect. */
export async function applyAll(operations: readonly Operation[], target: Target): Promise<Map<Operation, Error>> {
  const refused = new Map<Operation, Error>();
  const refuse = (operation: Operation, error: Error): void => {
    target.transaction.assertActive();
    if (error instanceof EntryLockedError || error instanceof SpaceFullError) throw new Blocked(operation);
    if (error instanceof StorageError) throw error;
    refused.set(operation, error);
  };
  for (const run of runsOf(operations, target.types)) {
    if (!run[0]!.change) {
      const { mode, lease } = run[0]!.write!;
      const call = { transaction: target.transaction, timeout: target.timeout, mode, lease };
      const outcomes = await target.store.write(
        run.map(({ write }) => write!.draft),
        call,
      );
      outcomes.forEach((outcome, place) => outcome instanceof Error && refuse(run[place]!, outcome));
    } else if (run.length === 1 || !(await changeTogether(run, target))) {
      for (const operation of run) await change(operation, target).catch((error: Error) => refuse(operation, error));
    }
  }
  return refused;
}

async function change({ change, write }: Operation, { store, types, transaction, timeout }: Target): Promise<number> {
  const { template, changes, lease } = change!;
  const call = { transaction, timeout, mode: 'update-only', lease } as const;
  const bound = bind(template, types);
  if (!write) return changeMatches(store, bound, changes, call);
  return changeOrWrite(store, bound, changes, call, () => write.draft, write.lease);
}

/** False, with nothing changed, if one of the changes is refused or has an entry to create. */
async function changeTogether(run: readonly Operation[], target: Target): Promise<boolean> {
  const first = run[0]!;
  const changes = ChangeSet.of(run.flatMap((operation) => operation.change!.changes.records));
  const merged = { ...first, write: undefined, change: { ...first.change!, changes } };
  return change(merged, target).then(
    (count) => count > 0 || run.every(({ write }) => !write),
    () => false,
  );
}

/**
 * What can go in one call: writes in a row on the same terms, and changes of the same entries with nothing of their
 * type in between, such as a counter's increments.
 */
function runsOf(operations: readonly Operation[], types: TypeRegistry): Operation[][] {
  const runs: Operation[][] = [];
  const lastOfFamily = new Map<string, Operation[]>();
  for (const operation of operations) {
    const family = operation.type.lineage[0]!;
    let run = operation.change ? lastOfFamily.get(family) : runs.at(-1);
    if (!run || !canFollow(run.at(-1)!, operation, types)) runs.push((run = []));
    run.push(operation);
    lastOfFamily.set(family, run);
  }
  return runs;
}

function canFollow(earlier: Operation, later: Operation, types: TypeRegistry): boolean {
  const [a, b] = [earlier.change, later.change];
  if (!a && !b) return earlier.write!.mode === later.write!.mode && earlier.write!.lease === later.write!.lease;
  if (!a || !b || a.lease !== b.lease) return false;
  const termsOf = (template: object) => [template, template instanceof SQLQuery && template.parameters];
  if (!isDeepStrictEqual(termsOf(a.template), termsOf(b.template))) return false;
  // The earlier one must leave the matches as they are.
  const { query, type } = bind(a.template, types);
  const edited = [type.versionProperty, ...a.changes.records.map(([, path]) => parsePath(path).steps[0])];
  return !isArranged(query) && [...pathsOf(query.condition)].every(({ steps }) => !edited.includes(steps[0]));
}
