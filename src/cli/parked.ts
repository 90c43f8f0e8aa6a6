import type { Command } from 'commander';
import { stringify } from 'lossless-json';
import { counted } from '../common/counted.js';
import { SpaceUnitError } from '../common/errors.js';
import { parseJson } from '../common/exact-json.js';
import type { Discarded, Id, ParkedChoice, ParkedList, Replayed, Status } from '../console/api-types.js';
import { textOfId, isEntryId } from '../query/ids.js';
import { print } from './terminal.js';
import { addRemoteOptions, clientOf, type RemoteFlags } from './unit-client.js';
import { entries } from './wording.js';

const ORDERS = [
  { order: 'replay', result: 'replayed', description: 'give parked entries a fresh set of attempts' },
  { order: 'discard', result: 'discarded', description: 'delete parked entries for good' },
] as const;

const routeOf = (container: string): string => `containers/${encodeURIComponent(container)}/parked`;

export function addParkedCommand(program: Command): void {
  const parked = program.command('parked').description('list, replay or discard the parked entries of a running unit');
  addList(parked.command('list', { isDefault: true }));
  for (const order of ORDERS) addOrder(parked.command(order.order), order);
}

type ListFlags = RemoteFlags & { readonly limit: string; readonly offset: string };

function addList(command: Command): void {
  addRemoteOptions(command.description('list parked entries, the oldest first'))
    .argument('[container]', 'default: every container')
    .option('--limit <count>', 'the most to list for a container', '100')
    .option('--offset <count>', 'how many to skip', '0')
    .action(async (address: string, only: string | undefined, flags: ListFlags) => {
      const { limit, offset } = flags;
      if (![limit, offset].every((text) => /^\d+$/.test(text)))
        command.error('error: --limit and --offset take whole numbers');
      const client = clientOf(address, command);
      const status = only === undefined ? await client.ask<Status>('status') : undefined;
      const names = status ? namesIn(status) : [only!];
      const ofUpgrades = status?.spaces.map(({ name }) => `${name}.upgrade`) ?? [];
      const lists = [];
      for (const container of [...names, ...ofUpgrades]) {
        const list = await client.ask<ParkedList>(`${routeOf(container)}?limit=${limit}&offset=${offset}`);
        if (list.total > 0 || names.includes(container)) lists.push({ container, ...list });
      }
      if (flags.format === 'json') print(stringify(lists)!);
      else if (lists.length === 0) print('The unit has no containers.');
      else for (const list of lists) printParked(list.container, list);
    });
}

function namesIn({ state, containers }: Status): string[] {
  if (state === 'starting') throw new SpaceUnitError('the unit is still starting');
  return containers.map(({ name }) => name);
}

function addOrder(command: Command, { order, result, description }: (typeof ORDERS)[number]): void {
  addRemoteOptions(command.description(description))
    .argument('<container>', 'the container that parked them')
    .argument('[ids...]', `as the list shows them: 7 is a number, '"7"' is text, and '["eu",7]' is a compound id`)
    .option('--all', 'all its parked entries')
    .action(async (address: string, container: string, texts: string[], flags: RemoteFlags & { all?: true }) => {
      if (texts.length > 0 === (flags.all ?? false)) command.error(`error: ${order} takes either ids or --all`);
      const client = clientOf(address, command);
      const ids = [...new Map(texts.map(idOf).map((id) => [textOfId(id), id])).values()];
      const choice: ParkedChoice = flags.all ? { all: true } : { ids };
      const answer = await client.ask<Replayed & Discarded>(`${routeOf(container)}/${order}`, choice);
      const count = answer[result];
      print(flags.format === 'json' ? JSON.stringify(answer) : `${container} ${result} ${entries(count)}.`);
      if (order === 'replay' && count > 0 && flags.format !== 'json') {
        print('Where a built-in archive has a newer version of an id, it keeps that one.');
      }
      if (count < ids.length) {
        const or = order === 'replay' ? ', or a newer version has replaced it' : '';
        throw new SpaceUnitError(
          `not every id is parked there${or}. Text that looks like a number needs its quotes: '"7"'`,
        );
      }
    });
}

function idOf(text: string): Id {
  return compoundIdOf(text) ?? idValueOf(text);
}

function compoundIdOf(text: string): Id | undefined {
  try {
    const parts = parseJson(text);
    return Array.isArray(parts) && isEntryId(parts) ? parts : undefined;
  } catch {
    return undefined;
  }
}

function idValueOf(text: string): Id {
  if (/^-?(0|[1-9]\d*)$/.test(text)) return Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text);
  if (/^-?(0|[1-9]\d*)(\.\d+)?(e[+-]\d+)?$/.test(text)) return Number(text);
  return /^"([^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-f]{4})*"$/u.test(text) ? (JSON.parse(text) as string) : text;
}

function printParked(container: string, { total, entries: listed }: ParkedList): void {
  print(`${container} has parked ${entries(total)}${listed.length < total ? `; ${listed.length} are listed` : ''}.`);
  for (const { type, id, attempts, parkedAt, error } of listed) {
    print(`  ${type} ${stringify(id)}, at ${parkedAt} after ${counted(attempts, 'attempt')}: ${error}`);
  }
}
