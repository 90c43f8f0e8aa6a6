import { messageOf } from '../../../common/errors.js';
import { durabilityFault } from '../../../connectors/valkey/durability.js';
import { install } from '../../../connectors/valkey/functions.js';
import type { Servers } from '../../../connectors/valkey/servers.js';
import { StorageError } from '../../errors.js';
import { library } from './library.js';

const OLDEST_VERSION = 7;
/** The commands that the steps do not send. A lack of `INFO`, `FUNCTION` or `FCALL` shows before these are asked about. */
const OWN_COMMANDS = ['WAIT', 'SSUBSCRIBE', 'SUNSUBSCRIBE'];

/** Refuses the server that owns a key, having changed nothing, if it or its user lacks something that a space needs. */
export async function checkServer(servers: Servers, key: string, isWanted: () => boolean): Promise<void> {
  const deadline = performance.now() + servers.address.timeout;
  const fault = await servers
    .retrying(
      () => faultOf(servers, key),
      () => isWanted() && performance.now() < deadline,
    )
    .catch((error: unknown) => Promise.reject(servers.explain(error)));
  if (fault) throw new StorageError(`The grid at ${servers.address.label} ${fault}.`);
}

async function faultOf(servers: Servers, key: string): Promise<string | undefined> {
  const { client, info } = await servers.open(key);
  try {
    if (parseInt(info.redis_version ?? '') < OLDEST_VERSION) {
      return `runs Redis ${info.redis_version}, and a space needs the functions of Redis ${OLDEST_VERSION} or Valkey`;
    }
    const call = await install(client, library());
    const commands = [...new Set([...library().commands, ...OWN_COMMANDS])].sort();
    const reply = await client.call(...call('read', 'check', key, ['', JSON.stringify({ commands })]));
    const [onKeys, onChannels] = reply as [string[], string[]];
    const lacks = [
      onKeys.length > 0 && `${onKeys.join(', ')} on the keys ${key}*`,
      onChannels.length > 0 && `${onChannels.join(', ')} on the channels ${key}*`,
    ].filter(Boolean);
    if (lacks.length > 0) return `does not let this user run ${lacks.join(', or ')}, which a space needs`;
    return durabilityFault(info, servers.address);
  } catch (error) {
    // The server's own words name a command, but no key.
    if (/^NOPERM.*\bkeys?\b/.test(messageOf(error))) return `does not let this user use the keys ${key}*`;
    throw error;
  } finally {
    client.disconnect();
  }
}
