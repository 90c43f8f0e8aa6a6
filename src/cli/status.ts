import type { Command } from 'commander';
import type { Status } from '../console/api-types.js';
import { addRemoteOptions, clientOf, type RemoteFlags } from './remote/options.js';

export function addStatusCommand(program: Command): void {
  const command = program.command('status').description('show the spaces and containers of a running unit');
  addRemoteOptions(command).action(async (address: string, { format }: RemoteFlags) => {
    const status = await (await clientOf(address, command)).ask<Status>('status');
    const { printJson, printStatus } = await import('./remote/show.js');
    (format === 'json' ? printJson : printStatus)(status);
  });
}
