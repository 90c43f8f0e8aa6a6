import type { Client } from 'cassandra-driver';
import type { ValueError } from '../shared/values.js';
import { isAboutValue, isRefusal, isWriteFailure, rejectionFor } from './faults.js';
import { routingKeyOf } from './groups.js';
import type { KeyIndex } from './key-index.js';
import type { Refusals } from './prepare.js';
import { nodesAgree } from './schema-lock.js';
import type { CassandraSession } from './session.js';
import type { Request, Write } from './table.js';

const PREPARED = { prepare: true };

/** Stores one of `groupsOf`. It notes the rows that the server will not have, and throws any other failure. */
export async function sendGroup(session: CassandraSession, group: readonly Write[], refusals: Refusals): Promise<void> {
  if (group.length > 1) {
    const { statement, parameters } = group[0]!.table.request(group);
    try {
      await session.client.execute(statement, parameters, { ...PREPARED, routingKey: routingKeyOf(group[0]!) });
      return;
    } catch (error) {
      // Then one row may be at fault, or only the batch, and each is sent alone.
      if (!isAboutValue(error) && !isRefusal(error) && !isWriteFailure(error)) throw error;
    }
  }
  for (const write of group) {
    const rejection = await send(session, write);
    if (rejection) refusals.set(write.row, rejection);
  }
}

function send(session: CassandraSession, write: Write): Promise<ValueError | undefined> {
  const keyIndex = write.table.key.index;
  return keyIndex ? sendAndIndex(session, write, keyIndex) : sendRow(session.client, write);
}

async function sendAndIndex(
  { client, reading }: CassandraSession,
  write: Write,
  keyIndex: KeyIndex,
): Promise<ValueError | undefined> {
  const version = { parameters: write.parameters, stamp: write.row.stamp };
  try {
    await keyIndex.add(client, version);
  } catch (error) {
    if (isAboutValue(error)) return rejectionFor(error);
    throw error;
  }
  const rejection = await sendRow(client, write);
  if (!rejection) await keyIndex.keepNewest(client, version, reading);
  return rejection;
}

async function sendRow(client: Client, write: Write): Promise<ValueError | undefined> {
  const request = write.table.request([write]);
  try {
    await client.execute(request.statement, request.parameters, PREPARED);
    return undefined;
  } catch (error) {
    if (await isFaultOfRow(client, write, request, error)) return rejectionFor(error);
    throw error;
  }
}

/** Asks whether the server would refuse those values of a row that have columns already, and stores nothing. */
export async function tryOut(client: Client, write: Write): Promise<ValueError | undefined> {
  const request = write.table.trial(write, 'row');
  const error = await failureOf(client, request);
  // Any other failure is left to the real write, as a guardrail may object to no more than the trial's timestamp.
  return (await isFaultOfRow(client, write, request, error)) ? rejectionFor(error) : undefined;
}

/** A row is at fault if the server takes its key alone, and then fails the row again. */
async function isFaultOfRow(client: Client, write: Write, request: Request, error: unknown): Promise<boolean> {
  if (isAboutValue(error)) return true;
  const isSameKind = [isRefusal, isWriteFailure].find((isKind) => isKind(error));
  if (!isSameKind) return false;
  // A replica also fails a write to a column that it has not heard of yet.
  if (isWriteFailure(error) && !(await nodesAgree(client))) return false;
  if (await failureOf(client, write.table.trial(write, 'key'))) return false;
  return isSameKind(await failureOf(client, request));
}

function failureOf(client: Client, { statement, parameters }: Request): Promise<unknown> {
  return client.execute(statement, parameters, PREPARED).then(
    () => undefined,
    (error: unknown) => error,
  );
}
