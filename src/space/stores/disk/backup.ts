import { existsSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, open, readdir, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { sum } from '../../../common/collections.js';
import { messageOf } from '../../../common/errors.js';
import { Thread } from '../../../common/thread.js';
import { isInternalType } from '../../entries/types/type-registry.js';
import { StorageError } from '../../errors.js';
import { remainderOf } from '../ledger.js';
import { COPYING, type Flag, PAUSING } from './backup-flags.js';
import { eachLine, isSet } from './batches.js';
import { DamageError } from './checksum.js';
import type { SpaceFile } from './space-file.js';

const ATTEMPTS = 10;
/** It changes whenever SQLite starts the log anew. */
const LOG_HEADER_BYTES = 32;

/**
 * Copies the spaces of a data directory as of one moment, whether or not a unit is running on it. The target appears
 * only once it is checked and synced. Resolves to the number of entries in each file.
 */
export async function backUp(folder: string, target: string): Promise<Map<string, number>> {
  const files = (existsSync(folder) ? await readdir(folder) : []).filter((name) => name.endsWith('.space')).sort();
  if (files.length === 0) throw new StorageError(`${folder} has no space. Name a unit, or its --data-dir.`);
  if (existsSync(target)) throw new StorageError(`${target} exists already. Name a new folder.`);
  await mkdir(dirname(resolve(target)), { recursive: true });
  const partial = await mkdtemp(`${resolve(target)}.partial-`);
  try {
    await whileRaised(folder, COPYING, async () => {
      for (let attempt = 1; !(await copyOnce(folder, files, partial)); attempt++) {
        if (attempt === ATTEMPTS) throw new Error('its files keep changing. Is the unit of an older release?');
      }
    });
    const entries = new Map<string, number>();
    for (const file of files) entries.set(file, await check(join(partial, file)));
    for (const name of [...(await readdir(partial)), '.']) await sync(join(partial, name));
    await rename(partial, resolve(target));
    await sync(dirname(resolve(target)));
    return entries;
  } catch (cause) {
    await rm(partial, { recursive: true, force: true });
    throw new StorageError(`Cannot back up ${folder}: ${messageOf(cause)}`, { cause });
  }
}

/**
 * A database and its log belong together if neither the database nor the log's header has changed meanwhile. That is
 * checked, since a commit under way, a start and a stop all come before a flag is seen.
 */
async function copyOnce(folder: string, files: readonly string[], partial: string): Promise<boolean> {
  const states = async () => String(await Promise.all(files.map((file) => stateOf(join(folder, file)))));
  const copyAll = async (suffix: string): Promise<void> => {
    for (const name of files.map((file) => file + suffix)) {
      await rm(join(partial, name), { force: true });
      await copyFile(join(folder, name), join(partial, name)).catch(unlessMissing);
    }
  };
  const before = await states();
  // The head comes first, as it may be behind its database but not ahead.
  await copyAll('-head');
  await copyAll('');
  await (files.length > 1 ? whileRaised(folder, PAUSING, () => copyAll('-wal')) : copyAll('-wal'));
  return (await states()) === before;
}

async function stateOf(file: string): Promise<string> {
  const { mtimeNs, size } = await stat(file, { bigint: true });
  const header = Buffer.alloc(LOG_HEADER_BYTES);
  const log = await open(`${file}-wal`).catch(unlessMissing);
  try {
    await log?.read(header, 0, header.length, 0);
  } finally {
    await log?.close();
  }
  return `${mtimeNs} ${size} ${header.toString('hex')}`;
}

async function whileRaised(folder: string, { name, life }: Flag, work: () => Promise<void>): Promise<void> {
  const file = join(folder, name);
  await writeFile(file, '');
  const timer = setInterval(() => void utimes(file, new Date(), new Date()).catch(() => {}), life / 10);
  try {
    await work();
  } finally {
    clearInterval(timer);
    await rm(file, { force: true });
  }
}

/** Reads every row against its checksum and the ledger. Closing the copy then folds its log into it. */
async function check(file: string): Promise<number> {
  const client = new Thread<SpaceFile>(new URL('./file-thread.js', import.meta.url));
  try {
    const opened = await client.call('open', file);
    const types = [...opened.types];
    let rows = 0;
    for (const segment of opened.segments) {
      const { batches, removed } = await client.call('load', segment);
      eachLine(batches, (position) => (rows += isSet(removed, position) ? 0 : 1));
    }
    const due = sum(types, ([, { counts }]) => remainderOf(counts));
    if (rows !== due) throw new DamageError(`it has ${rows} entries, and its ledger says ${due}`);
    return sum(types, ([name, { counts }]) => (isInternalType(name) ? 0 : remainderOf(counts)));
  } finally {
    await Promise.allSettled([client.call('close'), client.close()]);
  }
}

async function sync(path: string): Promise<void> {
  // Windows syncs neither a folder nor a file that is open only for reading.
  if (process.platform === 'win32' && (await stat(path)).isDirectory()) return;
  const handle = await open(path, process.platform === 'win32' ? 'r+' : 'r');
  await handle.sync().finally(() => handle.close());
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}
