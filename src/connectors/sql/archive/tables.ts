import { SetupError } from '../../../common/faults.js';
import type { TablePath } from '../../mapping.js';
import { quote, STAMP } from '../../shared/archive-layout.js';
import { sql } from '../kysely.js';
import type { SqlBatch } from './archive.js';
import { Layout, type Site } from './layout.js';
import type { Link } from './link.js';
import { ownedByAnother, readMark } from './names.js';

/** The table of a type, as it was last read. */
export interface KnownTable {
  readonly layout: Layout;
  readonly fingerprint: string | undefined;
  /** Whether it can be written as it is, which it cannot without a stamp column. */
  readonly isReady: boolean;
  /** Whether the last batch had an id that was stored already. The next is then likely to have one too. */
  hadRepeats: boolean;
}

/** It changes with the columns. Inside a transaction, asking for it keeps them as they are. */
export async function fingerprintOf(link: Link, path: TablePath): Promise<string> {
  return JSON.stringify(await link.ask((session) => session.describe(sql`select * from ${sql.id(...path)}`)));
}

/** Finds the table of a batch, or the name that it is to have. */
export async function readTable(link: Link, batch: SqlBatch): Promise<KnownTable> {
  const { typeName, declaredId, table: given } = batch;
  const { naming } = link.dialect;
  const known = (site: Pick<Site, 'path' | 'table' | 'format'>, fingerprint?: string): KnownTable => {
    const layout = Layout.of({ ...site, typeName, declaredId }, link.dialect);
    return { layout, fingerprint, isReady: layout.change.columns.length === 0, hadRepeats: false };
  };
  await link.ask(async (session) => link.dialect.learn?.(session));
  const name = naming.table(typeName);
  // A name that the user did not quote may be in lower case.
  const candidates = given
    ? [given]
    : [...new Set([name, naming.fold(name), naming.twin(typeName)])].map((one) => [one]);
  let free: TablePath | undefined;
  for (const path of candidates) {
    if (!(await link.has(path))) {
      if (path === candidates[0] || path === candidates.at(-1)) free ??= path;
      continue;
    }
    const fingerprint = await fingerprintOf(link, path);
    const table = await link.ask((session) => session.tableOf(path));
    await link.ask(async (session) => link.dialect.checkTable?.(session, path));
    const where = `The table ${quote(path.join('.'))}`;
    const mark = readMark(table.columns.find((column) => column.name === STAMP)?.comment ?? '', where);
    if (mark && ownedByAnother(mark.owner, batch, naming, where)) continue;
    return known({ path, table, format: mark?.format }, fingerprint);
  }
  if (!free) throw new SetupError(`The tables that could hold the type ${quote(typeName)} belong to other types`);
  return known({ path: free, table: undefined, format: undefined });
}
