import { SpaceUnitError } from '../../../common/errors.js';
import type { Servers } from '../../../connectors/valkey/servers.js';
import { StorageError } from '../../errors.js';
import { FORMAT, OLDER_FORMAT, partitionPrefix, spaceKey } from './keys.js';
import { Link } from './link.js';
import { standingOf } from './load-gate.js';
import { joined, type UnitClaim, type UnitIdentity } from './unit-identity.js';

/** What a process that serves a partition expects of the space. */
export interface Entrant {
  readonly instance: number;
  readonly partitions: number | undefined;
  readonly loads: boolean;
  readonly unit: UnitClaim | undefined;
}

/** What a grid records of a space as a whole. */
export class SpaceRecord {
  partitions = 1;
  /** Whether clients have to wait until a partition is loaded. */
  loads = false;
  readonly label: string;

  readonly #link: Link;
  #isOlderFormat = false;
  #unit = '';

  constructor(
    private readonly servers: Servers,
    private readonly name: string,
  ) {
    this.label = `The space "${name}" at ${servers.address.label}`;
    this.#link = new Link(servers, spaceKey(name));
  }

  /** Whether the space is recorded. */
  read(): Promise<boolean> {
    return this.#exchange({});
  }

  /** Records the space if it is new. It writes only what is missing, and nothing for a process that it refuses. */
  async enter(entrant: Entrant): Promise<void> {
    const { partitions = 1, loads, unit } = entrant;
    const unitChange = (): [string, string] | undefined => {
      const recorded = this.#unit ? (JSON.parse(this.#unit) as UnitIdentity) : undefined;
      const next = unit && JSON.stringify(joined(recorded, unit, this.label));
      return next && next !== this.#unit ? [this.#unit, next] : undefined;
    };
    for (let exists = await this.read(); ;) {
      const change = unitChange();
      this.#assertFits(entrant, exists ? this.partitions : partitions);
      if (exists && !change && (this.loads || !loads)) return;
      exists = await this.#exchange({ ...(!exists && { format: FORMAT, partitions }), loads, unit: change });
    }
  }

  /** Shuts out the release of format 1, unless that is still the primary of a partition. */
  async upgrade(): Promise<void> {
    for (let number = 0; this.#isOlderFormat && number < this.partitions; number++) {
      const link = new Link(this.servers, partitionPrefix(this.name, number, this.partitions));
      const { hasOlderPrimary } = await standingOf(link).finally(() => link.close(new Error('It has answered')));
      if (hasOlderPrimary) return;
    }
    if (this.#isOlderFormat) await this.#exchange({ upgrade: [String(OLDER_FORMAT), String(FORMAT)] });
  }

  close(reason: Error): void {
    this.#link.close(reason);
  }

  #assertFits({ partitions, instance }: Entrant, count: number): void {
    const recorded = `${this.label} has ${count} partition${count === 1 ? '' : 's'}`;
    if (partitions !== undefined && partitions !== count) {
      throw new SpaceUnitError(`${recorded}, and cannot be opened with ${partitions}`);
    }
    if (instance > count) throw new SpaceUnitError(`${recorded}, so there is no instance ${instance}`);
  }

  async #exchange(json: object): Promise<boolean> {
    const durable = Object.keys(json).length > 0;
    const [, , , record] = await this.#link.send({ step: 'register', json, durable });
    const [format, partitions, loads, unit = ''] = record as string[];
    this.#unit = unit;
    if (format === undefined) return false;
    this.#isOlderFormat = format === String(OLDER_FORMAT);
    if (format !== String(FORMAT) && !this.#isOlderFormat) {
      throw new StorageError(
        `${this.label} is stored in format ${format}, and this release reads only formats ${OLDER_FORMAT} and ${FORMAT}`,
      );
    }
    [this.partitions, this.loads] = [Number(partitions), loads === '1'];
    return true;
  }
}
