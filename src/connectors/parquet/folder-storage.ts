import { randomUUID } from 'node:crypto';
import { link, mkdir, open, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf } from '../../common/errors.js';
import { SetupError, UnavailableError } from '../../common/faults.js';
import { OWN_TABLE } from '../shared/archive-layout.js';
import type { Storage } from './storage.js';

/** A temporary file of this age was left by a crash. In milliseconds. */
const ABANDONED_AFTER = 3_600_000;

const NEEDS_A_PERSON = new Set<unknown>([
  'EACCES',
  'EEXIST',
  'EISDIR',
  'ELOOP',
  'ENAMETOOLONG',
  'ENOTDIR',
  'ENOTSUP',
  'EPERM',
  'EROFS',
  'EXDEV',
]);

/** Writes each file where no reader looks, syncs it, and then gives it its name. */
export class FolderStorage implements Storage {
  readonly #temporary: string;
  #swept: Promise<void> | undefined;

  constructor(private readonly root: string) {
    this.#temporary = join(root, OWN_TABLE, 'tmp');
  }

  async put(path: string, content: readonly Uint8Array[], signal?: AbortSignal): Promise<void> {
    await this.#publish(path, content, rename, signal);
  }

  async putIfAbsent(path: string, content: Uint8Array): Promise<boolean> {
    let isNew = true;
    await this.#publish(path, [content], (from, to) =>
      link(from, to).catch((error: NodeJS.ErrnoException) => {
        if (error.code !== 'EEXIST') throw error;
        isNew = false;
      }),
    );
    return isNew;
  }

  readText(path: string): Promise<string> {
    return readFile(join(this.root, path), 'utf8');
  }

  async list(folder: string): Promise<string[]> {
    try {
      return (await readdir(join(this.root, folder))).sort();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return [];
      throw error;
    }
  }

  remove(path: string): Promise<void> {
    return rm(join(this.root, path), { force: true });
  }

  explain(cause: unknown): Error {
    const Fault = NEEDS_A_PERSON.has((cause as NodeJS.ErrnoException).code) ? SetupError : UnavailableError;
    return new Fault(`The folder ${this.root} cannot be written: ${messageOf(cause)}`, { cause });
  }

  async close(): Promise<void> {}

  async #publish(
    path: string,
    content: readonly Uint8Array[],
    name: (from: string, to: string) => Promise<void>,
    signal?: AbortSignal,
  ): Promise<void> {
    const [temporary, target] = [join(this.#temporary, `${randomUUID()}.tmp`), join(this.root, path)];
    await makeFolder(this.#temporary);
    await (this.#swept ??= this.#sweep().catch(() => {}));
    try {
      await synced(temporary, 'wx', content);
      await makeFolder(dirname(target));
      signal?.throwIfAborted();
      await name(temporary, target);
      await syncFolder(dirname(target));
    } finally {
      await rm(temporary, { force: true });
    }
  }

  /** Younger files may be those of another process. */
  async #sweep(): Promise<void> {
    for (const name of await readdir(this.#temporary)) {
      const file = join(this.#temporary, name);
      if (Date.now() - (await stat(file)).mtimeMs > ABANDONED_AFTER) await rm(file, { force: true });
    }
  }
}

async function synced(path: string, flags: string, content?: readonly Uint8Array[]): Promise<void> {
  const handle = await open(path, flags);
  try {
    if (content) await writeFile(handle, content);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** A name is durable once the folder that holds it is synced, which Windows neither needs nor allows. */
async function syncFolder(folder: string): Promise<void> {
  if (process.platform !== 'win32') await synced(folder, 'r');
}

async function makeFolder(folder: string): Promise<void> {
  const first = await mkdir(folder, { recursive: true });
  for (let made = folder; first && made.length >= first.length; made = dirname(made)) await syncFolder(dirname(made));
}
