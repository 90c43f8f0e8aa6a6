import { type Command, Option } from 'commander';
import type { UnitClient } from './unit-client.js';

export interface RemoteFlags {
  readonly format: 'text' | 'json';
}

/** What every command that talks to a running unit takes. */
export function addRemoteOptions(command: Command): Command {
  return command
    .argument('<address>', 'where the unit serves --http: PORT, HOST:PORT or a URL')
    .addOption(new Option('--format <format>', 'how to report').choices(['text', 'json']).default('text'))
    .addHelpText('after', '\nIf the unit has a token, put it in SPACEUNIT_HTTP_TOKEN.');
}

export async function clientOf(address: string, command: Command): Promise<UnitClient> {
  const withHost = /^\d+$/.test(address) ? `127.0.0.1:${address}` : address;
  const url = URL.parse(withHost.includes('://') ? withHost : `http://${withHost}`);
  // The address is not shown, as it may hold a password.
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    command.error('error: the address is PORT, HOST:PORT or an http(s) URL without a login');
  }
  const { UnitClient } = await import('./unit-client.js');
  return new UnitClient(url, process.env.SPACEUNIT_HTTP_TOKEN?.trim() || undefined);
}
