import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from 'cassandra-driver';
import { ConstantBackoff, ExponentialBackoff, handleWhen, handleWhenResult, retry } from 'cockatiel';
import { UnavailableError } from '../../common/faults.js';
import { isStaleSchema, isUnauthorized, isWriteTimeout } from './faults.js';

/** How long the lock outlasts a holder that has died. */
const LOCK_SECONDS = 60;

/** Lightweight transactions that contend for a row time out. */
const WHILE_CONTENDED = retry(handleWhen(isWriteTimeout), { maxAttempts: 3, backoff: new ExponentialBackoff() });

/** Nodes hear of each other's schema by gossip, so even one that all have takes seconds to show as agreed. */
const UNTIL_TRUE = retry(
  handleWhenResult((result) => !result),
  { maxAttempts: 50, backoff: new ConstantBackoff(200) },
);

/**
 * Two nodes that add one column at the same moment, with two types, each accept cells that the other cannot read.
 * So handlers take turns, by a lightweight transaction on a row of the archive's own table.
 */
export async function withSchemaLock<T>(
  client: Client,
  ownTable: string,
  work: () => Promise<T>,
  signal: AbortSignal | undefined,
): Promise<T> {
  const holder = randomInt(2 ** 47);
  const take = `INSERT INTO ${ownTable} (name, value) VALUES ('schema lock', ${holder}) IF NOT EXISTS USING TTL ${LOCK_SECONDS}`;
  const release = `DELETE FROM ${ownTable} WHERE name = 'schema lock' IF value = ${holder}`;
  try {
    try {
      for (;;) {
        const result = await WHILE_CONTENDED.execute(() => client.execute(take), signal);
        // The driver may have sent the request twice.
        if (result.wasApplied() || Number(result.first().value) === holder) break;
        await sleep(randomInt(100, 300), undefined, { signal });
      }
    } catch (error) {
      // A login that may not use the archive's own table still archives, and has been warned.
      if (!isUnauthorized(error) && !isStaleSchema(error)) throw error;
    }
    if (!(await UNTIL_TRUE.execute(() => nodesAgree(client), signal))) {
      throw new UnavailableError('The Cassandra nodes do not agree on the schema yet');
    }
    return await work();
  } finally {
    // An attempt that timed out may have taken the lock too. If this fails, the lock expires.
    await WHILE_CONTENDED.execute(() => client.execute(release)).catch(() => {});
  }
}

/** Whether the nodes that are up have one schema. The driver documents this method, but leaves it out of its types. */
export function nodesAgree({ metadata }: Client): Promise<boolean> {
  return (metadata as unknown as { checkSchemaAgreement(): Promise<boolean> }).checkSchemaAgreement();
}
