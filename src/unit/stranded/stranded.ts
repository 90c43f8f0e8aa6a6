import type { Renamed } from './adoption.js';

/** Entries that are stored under a name which the unit does not have. Plain data, as it may cross between processes. */
export interface Stranded {
  readonly kind: Renamed;
  readonly name: string;
  /** The space that they are in. */
  readonly space: string;
  readonly entries: number;
  /** The new name, if there is only one that it could be. */
  readonly successor?: string | undefined;
}

/** Says what is stranded, and the flag that adopts it. */
export function describeStranded({ kind, name, space, entries, successor }: Stranded): string {
  const count = `${entries.toLocaleString('en-US')} ${entries === 1 ? 'entry is' : 'entries are'}`;
  const order = kind === 'container' ? `${kind}:${name}` : `${kind}:${name}=${successor ?? 'NEW'}`;
  const flag = `--adopt ${/^[\w.:=-]+$/.test(order) ? order : `'${order.replaceAll("'", `'\\''`)}'`}`;
  const renamed = `If it was renamed${successor === undefined ? ' to NEW' : ''}, run with ${flag}`;
  switch (kind) {
    case 'container':
      return `${count} parked in the space "${space}" under "${name}", which is no container of the unit. To deliver again, run with ${flag}`;
    case 'type':
      return `${count} in the space "${space}" under the type ${name}, which no container, class or space-type of the unit names. ${renamed}`;
    case 'space':
      return `${count} in the data directory under "${name}", which is no space of the unit. ${renamed}`;
  }
}
