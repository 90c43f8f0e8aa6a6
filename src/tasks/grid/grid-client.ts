import { randomBytes } from 'node:crypto';
import type { Logger } from '../../common/logger.js';
import type { TaskBroker } from '../../connectors/task-broker.js';
import { ValkeyTaskBroker } from '../../connectors/valkey/task-broker.js';
import type { GridAddress } from '../../connectors/valkey/address.js';
import { Servers } from '../../connectors/valkey/servers.js';
import { FORMAT } from './protocol.js';
import { Signer } from './signer.js';

export interface GridOptions {
  readonly address: GridAddress;
  readonly name: string;
  readonly secret: string;
  readonly logger: Logger;
}

/** What a caller or a node has of its task grid. All that goes through the broker is signed. */
export interface GridClient {
  readonly broker: TaskBroker;
  readonly signer: Signer;
  readonly servers: Servers;
  /** What messages call the grid. */
  readonly label: string;
}

/** How long a stop waits for a server that does not answer, in milliseconds. */
export const CLOSE_TIMEOUT = 2000;
const SHORTEST_GOOD_SECRET = 16;

export const newId = (): string => randomBytes(9).toString('base64url');

/** Rejects if the server cannot be reached, which at a start is more likely a mistake than an outage. */
export async function connectToGrid({ address, name, secret, logger }: GridOptions): Promise<GridClient> {
  const servers = new Servers(address, logger);
  const base = `spaceunit:tasks:${FORMAT}:{${encodeURIComponent(name)}}`;
  const reached = servers.locate(base).catch((error: unknown) => Promise.reject(servers.explain(error)));
  const [signer] = await Promise.all([Signer.of(secret, name), reached]);
  if (secret.length < SHORTEST_GOOD_SECRET) {
    servers.warn(
      `The secret of the task grid is easy to guess. Use ${SHORTEST_GOOD_SECRET} random characters or more.`,
    );
  }
  const broker = new ValkeyTaskBroker(servers, base, signer.fingerprint);
  return { broker, signer, servers, label: `the task grid "${name}" at ${address.label}` };
}
