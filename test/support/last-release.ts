import { join } from 'node:path';
import { cached, run } from './servers/install.ts';

const COMMIT = 'e972065';
const ROOT = join(import.meta.dirname, '../..');

/** The folder of the last release, which is built once from the repository's history. Undefined for a copy without that. */
export async function lastRelease(): Promise<string | undefined> {
  if (process.env.SPACEUNIT_LAST_RELEASE) return process.env.SPACEUNIT_LAST_RELEASE;
  const git = (...args: string[]) => run('git', args, { cwd: ROOT });
  if (!(await git('cat-file', '-e', COMMIT).catch(() => false))) return undefined;
  return cached(`release-${COMMIT}`, async (folder) => {
    await git('archive', '--output', join(folder, 'source.tar'), COMMIT);
    await run('tar', ['-xf', 'source.tar'], { cwd: folder });
    await run('npm', ['ci', '--no-audit', '--no-fund'], { cwd: folder });
  });
}
