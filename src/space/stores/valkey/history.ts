import type { Info } from '../../../connectors/valkey/info.js';

/** A lease that a snapshot has ends no later than this many milliseconds after its server's start. */
const LONGEST_LEASE = 60_000;

/** How a partition stands after a step. `steps` is 0 unless that was durable, and `isLoss` is 1 if it found a loss. */
export type Mark = [history: number, steps: number, isLoss: number];

/** How far this process knows a partition to have come. `4-history.lua` holds the server to that. */
export class History {
  /** 0 until a server has answered. It rises when the partition has lost something. */
  id = 0;
  onLoss = (): void => {};
  #steps = 0;
  #server = '';

  /** What a server is told with a step that was sent in the history `id`. */
  known(id: number, info: Info): string {
    return `${id} ${id === this.id ? this.#steps : 0} ${this.#server} ${info.run_id ?? ''} ${snapshotBefore(info)}`;
  }

  /** Has the next step declare a loss, which this process has learnt of in another way. */
  distrust(): void {
    this.#steps = Number.MAX_SAFE_INTEGER;
  }

  /** Takes only what has been acknowledged, as a fail-over may undo the rest. */
  note([id, steps, isLoss]: Mark, info: Info): void {
    if (id < this.id) return;
    const isNew = id > this.id;
    const hasLost = isNew && (this.id > 0 || isLoss === 1);
    if (isNew || steps > this.#steps) [this.id, this.#steps, this.#server] = [id, steps, info.run_id ?? ''];
    if (hasLost) this.onLoss();
  }
}

/** 0 unless the server's data come from a snapshot of its own, rather than from its file or from another server. */
function snapshotBefore(info: Info): number {
  const hasLoaded = info.aof_enabled === '0' && Number(info.rdb_last_load_keys_loaded) > 0;
  if (!hasLoaded || info.total_net_repl_input_bytes !== '0') return 0;
  return Math.ceil(Number(info.server_time_usec) / 1000 - 1000 * Number(info.uptime_in_seconds)) + LONGEST_LEASE;
}
