import { GigaSpace, SpaceProxy } from 'spaceunit';
import { startValkeyCluster } from '../support/servers/index.js';
import { GRID_STREAMS } from './entries.js';
import { Rig } from './rig.js';
import { startUnit } from './unit/start.js';
import { writeVersions } from './unit/write.js';

const INSTANCES = [1, 2];
/** How often a wait for idle partitions says what is left, in milliseconds. */
const REPORT_INTERVAL = 15_000;

const byType = (valueOf) => Object.fromEntries(GRID_STREAMS.map(({ type }) => [type, valueOf(type)]));

async function listOf(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

/** A unit on a replicated cluster: two partitions, each with two launchers, written to through a proxy. */
export class GridRig extends Rig {
  readonly streams = GRID_STREAMS;
  cluster;
  /** Starts one more launcher of a partition, with other properties or from another folder. */
  startLauncher;
  /** The launchers of each partition. */
  readonly partitions = [];
  /** Milliseconds from the signal to a primary launcher until its backup was the primary. */
  readonly takeOvers = [];
  /** The `ledger` and the `leftovers` of a partition before each wipe, which takes both with it. */
  readonly wiped = [];
  #gigaSpace;
  /** By process id, so that the work of a launcher that was killed still counts. */
  readonly #archived = new Map();

  async launch(properties) {
    await this.processes.MongoDB.createCollections('Account', 'Total');
    this.cluster = await startValkeyCluster();
    const grid = this.cluster.url;
    this.startLauncher = (instance, others = {}, folder?) =>
      startUnit({ ...properties, ...others }, { grid, partitions: INSTANCES.length, instance }, folder);
    for (const instance of INSTANCES) {
      this.partitions.push(await Promise.all([this.startLauncher(instance), this.startLauncher(instance)]));
    }
    this.#gigaSpace = new GigaSpace({ space: new SpaceProxy({ name: 'chaos', grid }) });
    await this.#gigaSpace.space.open();
  }

  get watched() {
    return [...super.watched, ...this.partitions.flat().map((launcher) => ['grid', launcher])];
  }

  async call(name, argument) {
    if (name === 'write') return writeVersions(this.#gigaSpace, argument).catch(() => undefined);
    if (name === 'archived') {
      for (const { pid, call } of this.partitions.flat())
        this.#archived.set(pid, (await call(name)) ?? this.#archived.get(pid));
      return byType((type) => [...this.#archived.values()].reduce((sum, counts) => sum + (counts?.[type] ?? 0), 0));
    }
    const left = [...(await this.settled()), ...this.wiped].map(({ leftovers }) => leftovers);
    return byType((type) => ({
      waiting: left.reduce((sum, one) => sum + one[type].waiting, 0),
      parked: left.flatMap((one) => one[type].parked),
    }));
  }

  /** The `ledger` and the `leftovers` of each partition, once none has work for itself or for the other. */
  async settled() {
    const ask = (launchers, name) => Promise.all(launchers.map((launcher) => launcher.call(name)));
    let before;
    const reporting = setInterval(() => void this.#reportBacklog().catch(() => {}), REPORT_INTERVAL);
    await this.until('all partitions are idle', async () => {
      const activity = await ask(this.partitions.flat(), 'activity');
      const isSame = !activity.includes(undefined) && String(activity) === before;
      before = String(activity);
      return isSame;
    }).finally(() => clearInterval(reporting));
    const stateOf = async ([launcher]) => ({
      ledger: await this.until('the ledger is read', () => launcher.call('ledger')),
      leftovers: await this.until('the leftovers are counted', () => launcher.call('leftovers')),
    });
    return Promise.all(this.partitions.map(stateOf));
  }

  /** What `auditGrid` judges. */
  async evidence() {
    const { MongoDB } = this.processes;
    return {
      ledger: [...(await this.settled()), ...this.wiped].flatMap(({ ledger }) => ledger),
      receipts: await listOf(MongoDB.rowsOf('Receipt')),
      totals: await listOf(MongoDB.rowsOf('Total')),
      accounts: (await listOf(this.#gigaSpace.iterator('Account'))).map(({ properties }) => properties),
    };
  }

  async #reportBacklog() {
    const lines = (await this.#gigaSpace.store.ledger()).filter(({ waiting, inFlight }) => waiting + inFlight > 0);
    const left = lines.map(({ typeName, waiting, inFlight }) => `${typeName} ${waiting} + ${inFlight}`);
    console.error(`Not idle yet. Waiting + in flight: ${left.join(', ')}`);
  }

  async stop() {
    await this.#gigaSpace?.space.destroy();
    await Promise.all([super.stop(), this.cluster?.stop()]);
  }
}
