import { statSync } from 'node:fs';
import { basename, dirname, isAbsolute } from 'node:path';
import { SetupError } from '../common/faults.js';
import type { Space } from '../space/api/space.js';
import type { DatabaseDataSource } from './sources/database-data-source.js';

/** A SQLite file by its absolute path, or a server's database as `scheme://hosts/db`. Undefined if it is not known. */
type Location = string | undefined;

interface Parties {
  readonly space: string;
  readonly container: string;
  readonly typeName: string;
  /** Where the type is written behind. */
  readonly endpoint: Location;
  readonly table: string;
  readonly archive: Location;
  readonly archiveTable: string;
}

export const CLASH_REMEDY = 'Archive to another database, map the type to another table, or make it transient.';

const SERVER = /^([a-z]+)(?:\+srv)?:\/\/([^/]+)\/(.+)$/;
const PORTS: Readonly<Record<string, number>> = {
  mongodb: 27_017,
  postgres: 5432,
  postgresql: 5432,
  mysql: 3306,
  mariadb: 3306,
};
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])(?=:)/;

/** Has the space refuse each archive container whose rows its write-behind would delete. */
export function refuseClashes(space: Space, { mappings, location: endpoint }: DatabaseDataSource): void {
  space.archiveGuard = (container, archived, archive, tableOf) => {
    for (const { typeName, table } of mappings) {
      const type = space.types.of(typeName);
      if (!type.persist || !type.isA(archived)) continue;
      const clash = clashOf({
        space: space.name,
        container,
        typeName,
        endpoint,
        table,
        archive,
        archiveTable: tableOf(typeName),
      });
      if (clash) throw new SetupError(`${clash}. ${CLASH_REMEDY}`);
    }
  };
}

/** Archiving takes an entry, and a take is written behind as a delete. Says so, if that would hit the archived row. */
export function clashOf({
  space,
  container,
  typeName,
  endpoint,
  table,
  archive,
  archiveTable,
}: Parties): string | undefined {
  if (endpoint === undefined || archive === undefined || !areSameDatabase(endpoint, archive)) return undefined;
  const [, scheme, , database] = SERVER.exec(endpoint) ?? [];
  const isMongo = scheme === 'mongodb';
  // SQL may ignore case, and a table may be named with its default schema.
  const schema = scheme?.startsWith('postgres') ? 'public' : (database ?? 'main');
  const spellingsOf = (name: string) =>
    isMongo ? [name] : [name, `${schema}.${name}`].map((one) => one.toLowerCase());
  if (!spellingsOf(table).some((one) => spellingsOf(archiveTable).includes(one))) return undefined;
  return (
    `${container} archives ${typeName} to the ${isMongo ? 'collection' : 'table'} "${table}" of ${archive}, ` +
    `and the write-behind of the space "${space}" would delete each entry from there again`
  );
}

function areSameDatabase(one: string, other: string): boolean {
  const [ours, theirs] = [SERVER.exec(one), SERVER.exec(other)];
  if (!ours || !theirs) return [one, other].every(isAbsolute) && identityOf(one) === identityOf(other);
  return ours[3] === theirs[3] && hostsOf(ours).some((host) => hostsOf(theirs).includes(host));
}

function hostsOf([, scheme, list]: RegExpExecArray): string[] {
  return list!
    .toLowerCase()
    .split(',')
    .map((host) => (/:\d+$/.test(host) ? host : `${host}:${PORTS[scheme!]}`).replace(LOOPBACK, 'localhost'));
}

/** The same for every path to a file, through links too. The file need not exist yet. */
function identityOf(path: string): string {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return dirname(path) === path ? path : `${identityOf(dirname(path))}/${basename(path)}`;
  }
}
