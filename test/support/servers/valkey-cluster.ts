import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, HOST } from './server.ts';
import { startValkey, type ValkeyServer } from './valkey.ts';

const SLOTS = 16_384;

export interface ValkeyCluster {
  /** Names every node. */
  url: string;
  /** The three that began as primaries, then the replica of each. */
  nodes: ValkeyServer[];
  /** The primary and the replica that have a third of the slots now: the first third, from 0, and so on. */
  shard(third: number): Promise<{ primary: ValkeyServer; replica: ValkeyServer }>;
  /** Resolves when every node sees all slots served and every primary has its replica. All have to be running. */
  healthy(): Promise<void>;
  stop(): Promise<unknown>;
}

/** Three primaries and three replicas. Without `crashSafe`, writers wait after a fail-over until a replica is back. */
export async function startValkeyCluster({ nodeTimeout = 2000, crashSafe = true } = {}): Promise<ValkeyCluster> {
  const nodes: ValkeyServer[] = [];
  const buses: number[] = [];
  for (let count = 0; count < 6; count++) {
    buses.push(await freePort());
    const settings = {
      'cluster-enabled': 'yes',
      'cluster-port': buses[count],
      'cluster-announce-ip': HOST,
      'cluster-node-timeout': nodeTimeout,
      'cluster-require-full-coverage': 'no',
      'cluster-allow-replica-migration': 'no',
      'cluster-replica-validity-factor': 0,
    };
    nodes.push(
      await startValkey({
        crashSafe,
        args: Object.entries(settings).flatMap(([name, value]) => [`--${name}`, `${value}`]),
      }),
    );
  }
  const everywhere = async (pattern, ...command) =>
    (await Promise.all(nodes.map((node) => node.command(...command)))).every((reply) => pattern.test(reply));

  async function healthy() {
    await eventually(() => everywhere(/cluster_state:ok[^]*cluster_slots_ok:16384/, 'CLUSTER', 'INFO'));
    await eventually(() => everywhere(/state=online|master_link_status:up/, 'INFO', 'replication'));
    await eventually(() => everywhere(/([^]*?\bslave\b){3}/, 'CLUSTER', 'NODES'));
  }

  async function shard(third) {
    const pair = [nodes[third], nodes[third + 3]];
    const [role] = await pair[0].command('ROLE').catch(() => []);
    return role === 'master' ? { primary: pair[0], replica: pair[1] } : { primary: pair[1], replica: pair[0] };
  }

  for (const [place, node] of nodes.entries()) {
    await node.command('CLUSTER', 'SET-CONFIG-EPOCH', place + 1);
    const [first, next] = [place, place + 1].map((third) => Math.ceil((third * SLOTS) / 3));
    if (place < 3) await node.command('CLUSTER', 'ADDSLOTSRANGE', first, next - 1);
    for (let other = 0; other < place; other++)
      await node.command('CLUSTER', 'MEET', HOST, nodes[other].port, buses[other]);
  }
  for (const [place, replica] of nodes.slice(3).entries()) {
    const id = await nodes[place].command('CLUSTER', 'MYID');
    await eventually(() => replica.command('CLUSTER', 'REPLICATE', id).catch(() => false));
  }
  await healthy();
  const url = `valkey://${nodes.map(({ port }) => `${HOST}:${port}`).join(',')}`;
  return { url, nodes, shard, healthy, stop: () => Promise.all(nodes.map((node) => node.stop())) };
}

async function eventually(condition: () => Promise<unknown>): Promise<void> {
  for (const deadline = Date.now() + 60_000; !(await condition()); await sleep(50)) {
    if (Date.now() > deadline) throw new Error(`The cluster never got there: ${String(condition)}`);
  }
}
