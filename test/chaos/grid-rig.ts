import { GigaSpace, SpaceProxy } from 'spaceunit';
import { startValkeyCluster } from '../support/servers/index.js';
import { STREAMS } from './entries.js';
import { Rig } from './rig.js';
import { startUnit } from './unit/start.js';
import { writeVersions } from './unit/write.js';

const INSTANCES = [1, 2];

const byType = (valueOf) => Object.fromEntries(STREAMS.map(({ type }) => [type, valueOf(type)]));

/** The same unit on a replicated cluster: two partitions, each with two launchers, written to through a proxy. */
export class GridRig extends Rig {
  cluster;
  /** The launchers of each partition. */
  readonly partitions = [];
  /** Milliseconds from the signal to a primary launcher until its backup was the primary. */
  readonly takeOvers = [];
  #gigaSpace;
  /** By process id, so that the work of a launcher that was killed still counts. */
  readonly #archived = new Map();

  async launch(properties) {
    this.cluster = await startValkeyCluster();
    const grid = this.cluster.url;
    for (const instance of INSTANCES) {
      const start = () => startUnit(properties, { grid, partitions: INSTANCES.length, instance });
      this.partitions.push(await Promise.all([start(), start()]));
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
    const left = await Promise.all(this.partitions.map(([launcher]) => launcher.call(name)));
    if (left.includes(undefined)) return undefined;
    return byType((type) => ({
      waiting: left.reduce((sum, one) => sum + one[type].waiting, 0),
      parked: left.flatMap((one) => one[type].parked),
    }));
  }

  async stop() {
    await this.#gigaSpace?.space.destroy();
    await Promise.all([super.stop(), this.cluster?.stop()]);
  }
}
