import { statSync } from 'node:fs';
import { basename, dirname, isAbsolute } from 'node:path';
import { SetupError } from '../common/faults.js';
import type { Space } from '../space/api/space.js';
import type { DatabaseDataSource } from './sources/database-data-source.js';

/** A SQLite file by its absolute path, or a MongoDB database as `mongodb://hosts/db`. Undefined if it is not known. */
type Location = string | undefined;

interface Parties {
  readonly space: string;
  readonly container: string;
  readonly typeName: string;
  /** Where the type is written behind. */
  readonly endpoint: Location;
  readonly table: string;
  readonly archive: Location;
}

export const CLASH_REMEDY = 'Archive to another database, map the type to another table, or make it transient.';

const MONGO = /^mongodb(?:\+srv)?:\/\/([^/]+)\/(.+)$/;
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])(?=:)/;

/** Has the space refuse each archive container whose rows its write-behind would delete. */
export function refuseClashes(space: Space, { mappings, location: endpoint }: DatabaseDataSource): void {
  space.archiveGuard = (container, archived, archive) => {
    for (const { typeName, table } of mappings) {
      const { persist, lineage } = space.types.of(typeName);
      if (!persist || !lineage.includes(archived.name)) continue;
      const clash = clashOf({ space: space.name, container, typeName, endpoint, table, archive });
      if (clash) throw new SetupError(`${clash}. ${CLASH_REMEDY}`);
    }
  };
}

/** Archiving takes an entry, and a take is written behind as a delete. Says so, if that would hit the archived row. */
export function clashOf({ space, container, typeName, endpoint, table, archive }: Parties): string | undefined {
  if (endpoint === undefined || archive === undefined) return undefined;
  const [ours, theirs] = [MONGO.exec(endpoint), MONGO.exec(archive)];
  // An archive names its table after the type.
  const isSame =
    ours && theirs
      ? table === typeName &&
        ours[2] === theirs[2] &&
        hostsOf(ours[1]!).some((one) => hostsOf(theirs[1]!).includes(one))
      : [endpoint, archive].every(isAbsolute) &&
        table.toLowerCase().replace(/^main\./, '') === typeName.toLowerCase() &&
        identityOf(endpoint) === identityOf(archive);
  if (!isSame) return undefined;
  return (
    `${container} archives ${typeName} to the ${ours ? 'collection' : 'table'} "${table}" of ${archive}, ` +
    `and the write-behind of the space "${space}" would delete each entry from there again`
  );
}

function hostsOf(list: string): string[] {
  return list
    .toLowerCase()
    .split(',')
    .map((host) => (/:\d+$/.test(host) ? host : `${host}:27017`).replace(LOOPBACK, 'localhost'));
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
