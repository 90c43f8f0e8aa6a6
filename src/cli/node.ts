import { type Command, Option } from 'commander';
import { checkInstalled } from '../common/optional-packages.js';
import { OptionError } from '../common/options.js';
import { DEFAULT_NAME, readSecret, SECRET_VARIABLE } from '../tasks/grid/secret.js';
import { addLogOptions, wholeNumberFrom } from './flags.js';
import type { LogOptions } from './log.js';

interface NodeFlags extends LogOptions {
  readonly grid: string;
  readonly name: string;
  readonly threads: number;
  readonly secretFile?: string;
  readonly shutdownTimeout: number;
}

export function addNodeCommand(program: Command): void {
  const command = program
    .command('node')
    .description('run the jobs of tasks, whose code arrives from the grid, until SIGINT or SIGTERM')
    .addOption(
      new Option('--grid <url>', 'the Valkey or Redis of the grid').env('SPACEUNIT_GRID').makeOptionMandatory(),
    )
    .option('--name <name>', 'the name of the task grid', DEFAULT_NAME)
    .option('--threads <count>', 'how many jobs to run at once', wholeNumberFrom(1), 1)
    .option('--secret-file <file>', `a file with the grid's secret; default: the variable ${SECRET_VARIABLE}`)
    .option('--shutdown-timeout <ms>', 'how long a stop waits for running jobs', wholeNumberFrom(0), 10_000);
  addLogOptions(command).action(async (flags: NodeFlags) => {
    if (!flags.grid || !flags.name) command.error('error: --grid and --name take a value, not an empty text');
    const secret = secretOf(flags);
    checkInstalled('A node', ['ioredis', 'bullmq', 'piscina']);
    // Loaded here, so that --help and a usage error answer at once.
    const { parseAddress } = await import('../connectors/valkey/address.js');
    const address = parseAddress(flags.grid);
    const logger = (await import('./log.js')).createLogger(flags);
    const stop = new (await import('./running/stop-requests.js')).StopRequests(logger);
    const { TaskNode } = await import('../tasks/grid/task-node.js');
    const node = await TaskNode.start({ ...flags, address, secret, logger });
    await stop.requested();
    await node.stop();
    process.exitCode = stop.crashed ? 1 : 0;
  });
}

function secretOf(flags: NodeFlags): string {
  try {
    return readSecret(flags);
  } catch (error) {
    if (!(error instanceof OptionError)) throw error;
    throw new OptionError(error.option === 'secret' ? 'A secret' : 'The file of the secret', error.problem);
  }
}
