import { type Diagnostic, formatDiagnostic } from '../../common/diagnostic.js';
import type { Logger } from '../../common/logger.js';
import { findUnit } from '../../config/find-unit.js';
import { envFilesOf } from '../env-file.js';
import { type PlaceholderFlags, WRONG_USAGE } from '../flags.js';
import { createLogger } from '../log.js';
import type { RunFlags } from '../run.js';
import { StopRequests } from '../running/stop-requests.js';
import { expectStatusOfChild } from '../terminal.js';
import { Changes } from './changes.js';
import { ChildCommand } from './child-command.js';

/** Runs the command `args` again after each change to the unit, until a signal comes. Resolves to the exit status. */
export async function watchUnit(path: string, flags: RunFlags, args: readonly string[]): Promise<number> {
  const { root, file } = findUnit(path);
  const logger = createLogger(flags);
  expectStatusOfChild();
  const wrongUsage = new AbortController();
  const { signal } = new StopRequests(logger, { alsoOn: wrongUsage.signal });
  const files = [file, flags.properties ?? [], envFilesOf([path])].flat();
  const changes = await Changes.watch({ root, files, dataDir: flags.dataDir }, logger);
  logger.info({}, `Watching ${path} for changes.`);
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
    const problems = run.isRunning ? await problemsOf(path, flags, signal) : [];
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

/** The errors that `validate` finds in the unit as it is now. */
export async function problemsOf(path: string, flags: PlaceholderFlags, signal: AbortSignal): Promise<string[]> {
  const values = (flags.D ?? []).flatMap((pair) => ['-D', pair]);
  if (flags.properties !== undefined) values.push('--properties', flags.properties);
  const check = new ChildCommand(['validate', '--format', 'json', ...values, '--', path], { captured: true });
  const giveUp = (): void => void check.stop();
  signal.addEventListener('abort', giveUp);
  const [status, output] = await Promise.all([check.ended, check.output()]);
  signal.removeEventListener('abort', giveUp);
  if (status === 0) return [];
  const report = /^\[\{.*(?=\n$)/m.exec(output)?.[0];
  if (report === undefined) return [`Loading the unit failed. "spaceunit validate ${path}" shows why.`];
  return (JSON.parse(report) as Diagnostic[]).filter(({ severity }) => severity === 'error').map(formatDiagnostic);
}
