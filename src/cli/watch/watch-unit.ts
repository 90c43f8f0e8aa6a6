import { type Diagnostic, formatDiagnostic } from '../../common/diagnostic.js';
import type { Logger } from '../../common/logger.js';
import { findUnit } from '../../config/find-unit.js';
import { envFilesOf } from '../env-file.js';
import { WRONG_USAGE } from '../flags.js';
import { createLogger } from '../log.js';
import type { RunFlags } from '../run.js';
import { StopRequests } from '../running/stop-requests.js';
import { expectStatusOfChild } from '../terminal.js';
import { Changes } from './changes.js';
import { ChildCommand } from './child-command.js';

/** Runs the command `args` again after each change to a unit, until a signal comes. Resolves to the exit status. */
export async function watchUnit(paths: readonly string[], flags: RunFlags, args: readonly string[]): Promise<number> {
  const units = paths.map(findUnit);
  const logger = createLogger(flags);
  expectStatusOfChild();
  const wrongUsage = new AbortController();
  const { signal } = new StopRequests(logger, { alsoOn: wrongUsage.signal });
  const files = [units.map(({ file }) => file), flags.properties ?? [], envFilesOf(paths)].flat();
  const changes = await Changes.watch({ roots: units.map(({ root }) => root), files, dataDir: flags.dataDir }, logger);
  logger.info({}, `Watching ${paths.join(', ')} for changes.`);
  explainRestarts(flags, logger);

  const start = (): ChildCommand => {
    const run = new ChildCommand(flags.feed ? ['run', '--feed-from-start', ...args.slice(1)] : args);
    void run.ended.then((status) => {
      if (status === WRONG_USAGE) wrongUsage.abort();
      else if (!run.wasStopped)
        logger.info({ status }, `The unit has ${status ? 'failed' : 'ended'}. Waiting for a change.`);
    });
    return run;
  };

  let run = start();
  for (let changed = await changes.next(signal); changed.length > 0; changed = await changes.next(signal)) {
    const what = `${changed[0]}${changed.length > 1 ? ` and ${changed.length - 1} more` : ''} changed`;
    // A running unit is not given up for one that cannot start.
    const problems = run.isRunning ? await problemsOf(paths, flags, signal) : [];
    if (signal.aborted) break;
    for (const problem of problems) logger.error({}, problem);
    if (problems.length > 0) {
      logger.warn({ changed }, `${what}, but the unit would not start like this. The one that is running carries on.`);
      continue;
    }
    logger.info({ changed }, `${what}: restarting.`);
    await run.stop();
    if (!signal.aborted) run = start();
  }
  await changes.close();
  return run.stop();
}

function explainRestarts({ inMemory, feed }: RunFlags, logger: Logger): void {
  if (inMemory) logger.warn({}, 'With --in-memory, a restart drops the entries that remain, and says how many.');
  if (feed) logger.info({}, 'Each restart feeds the files again, from their first line.');
}

/** The errors that `validate` finds in the units as they are now. */
export async function problemsOf(paths: readonly string[], flags: RunFlags, signal: AbortSignal): Promise<string[]> {
  const values = (flags.D ?? []).flatMap((pair) => ['-D', pair]);
  if (flags.properties !== undefined) values.push('--properties', flags.properties);
  if (paths.length > 1 && flags.grid === undefined) values.push('--together');
  const check = new ChildCommand(['validate', '--format', 'json', ...values, '--', ...paths], { captured: true });
  const giveUp = (): void => void check.stop();
  signal.addEventListener('abort', giveUp);
  const [status, output] = await Promise.all([check.ended, check.output()]);
  signal.removeEventListener('abort', giveUp);
  if (status === 0) return [];
  const report = /^\[\{.*(?=\n$)/m.exec(output)?.[0];
  if (report === undefined) return [`Loading the unit failed. "spaceunit validate ${paths.join(' ')}" shows why.`];
  return (JSON.parse(report) as Diagnostic[]).filter(({ severity }) => severity === 'error').map(formatDiagnostic);
}
