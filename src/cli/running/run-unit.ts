import { ConfigurationError, formatDiagnostic } from '../../common/diagnostic.js';
import type { Logger } from '../../common/logger.js';
import type { StartOptions } from '../../unit/options.js';
import { ProcessingUnit } from '../../unit/processing-unit.js';
import { Feed, type FeedContext } from '../feed/feed.js';
import { checkSource, type FeedSource } from '../feed/source.js';
import { spacesOf, targetOf } from '../feed/target.js';
import { createLogger, type LogOptions } from '../log.js';
import { print, showStatus } from '../terminal.js';
import { entries, explain, withoutSecrets } from '../wording.js';
import { StopRequests } from './stop-requests.js';
import { outcomesOf, summaryOf } from './summary.js';
import { isFailing, Workload } from './workload.js';

const PROGRESS_INTERVAL = 200;
/** How long a feed waits at a full space whose containers have no work. In a lasting run, entries may yet age. */
const PATIENCE = { untilIdle: 3000, lasting: 300_000 };

export interface RunOptions {
  readonly start: StartOptions;
  readonly feeds: readonly FeedSource[];
  readonly exitWhenIdle: boolean;
  readonly log: LogOptions;
}

/** Runs a unit from its start to its summary, and resolves to whether all went well. */
export async function runUnit(path: string, options: RunOptions): Promise<boolean> {
  const logger = createLogger(options.log);
  const stop = new StopRequests(logger);
  let unit: ProcessingUnit | undefined;
  try {
    options.feeds.forEach(checkSource);
    unit = await ProcessingUnit.start(path, { ...options.start, logger });
    logger.info({ unit: path }, `Started ${path}`);
    return (await supervise(unit, options, stop, logger)) && !stop.crashed;
  } catch (error) {
    report(error, logger);
    await unit?.stop();
    return false;
  }
}

async function supervise(unit: ProcessingUnit, options: RunOptions, stop: StopRequests, logger: Logger) {
  const { exitWhenIdle } = options;
  const workload = new Workload(unit, logger);
  const patience = exitWhenIdle ? PATIENCE.untilIdle : PATIENCE.lasting;
  const context: FeedContext = {
    logger,
    signal: stop.signal,
    watchForStall: (onStall) => workload.watchForStall(patience, onStall),
  };
  const feeds = options.feeds.map((source) => new Feed(source, targetOf(unit, source.typeName, logger), context));

  const progress = setInterval(() => showStatus(statusOf(feeds, workload)), PROGRESS_INTERVAL).unref();
  let feedFailed = false;
  try {
    for (const feed of feeds) await feed.run();
  } catch (error) {
    feedFailed = !stop.signal.aborted;
    if (feedFailed) report(error, logger);
  }
  await (exitWhenIdle || feedFailed ? workload.drained(stop.signal) : stop.requested());
  clearInterval(progress);
  showStatus('');

  const interrupted = stop.signal.aborted;
  const outcomes = await outcomesOf(workload.containers);
  const spaces = spacesOf(unit);
  let stopped = true;
  await unit.stop().catch((error: unknown) => {
    stopped = false;
    report(error, logger);
  });
  for (const line of summaryOf(feeds, outcomes, spaces)) print(line);

  const unfinished = interrupted || outcomes.some(({ stats, parked }) => parked.length > 0 || isFailing(stats));
  return stopped && !feedFailed && feeds.every(({ badLines }) => badLines === 0) && !(exitWhenIdle && unfinished);
}

function statusOf(feeds: readonly Feed[], { processed }: Workload): string {
  const feeding = feeds.find(({ ended }) => !ended);
  return `${entries(processed)} handled${feeding ? `; fed ${feeding.progress}` : ''}`;
}

function report(error: unknown, logger: Logger): void {
  if (!(error instanceof ConfigurationError)) return logger.error({ err: error }, explain(error));
  for (const diagnostic of error.diagnostics) {
    const { file, line, column } = diagnostic;
    logger.error({ file, line, column }, formatDiagnostic(withoutSecrets(diagnostic)));
  }
  if (error.cause !== undefined) logger.debug({ err: error.cause }, 'The cause:');
}
