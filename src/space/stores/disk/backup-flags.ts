import { statSync } from 'node:fs';
import { join } from 'node:path';

// A running space has its file locked, so a backup asks for its help by two empty files in the data directory. They
// count only while they are fresh, so a backup that was killed holds nothing up for long.

export interface Flag {
  readonly name: string;
  /** For how many milliseconds after its last change it counts. */
  readonly life: number;
}

/** Commits go on, but only into the log, so that the database itself stays still. */
export const COPYING: Flag = { name: 'backup.copying', life: 30_000 };
/** Commits wait, so that the logs of several spaces are copied as of one moment. */
export const PAUSING: Flag = { name: 'backup.pausing', life: 10_000 };

export function isRaised(folder: string, { name, life }: Flag): boolean {
  const stats = statSync(join(folder, name), { throwIfNoEntry: false });
  return stats !== undefined && Math.abs(Date.now() - stats.mtimeMs) < life;
}
