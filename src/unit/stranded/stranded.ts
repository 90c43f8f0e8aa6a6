import { inspect } from 'node:util';
import { counted } from '../../common/counted.js';
import { list, OptionError } from '../../common/options.js';

/** Entries that are stored under a name which the unit does not have. Plain data, as it may cross between processes. */
export interface Stranded {
  readonly kind: 'container' | 'type' | 'space';
  readonly name: string;
  /** The space that they are in. */
  readonly space: string;
  readonly entries: number;
  /** The new name, if there is only one that it could be. */
  readonly successor?: string | undefined;
}

/** Says what is stranded, and the flag that adopts it. */
export function describeStranded({ kind, name, space, entries, successor }: Stranded): string {
  const count = counted(entries, 'entry is', 'entries are');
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

/** An order to take over what is stored under an old name. What a container or a unit had needs no new name. */
export type Adoption =
  | { readonly kind: 'container'; readonly from: string }
  | { readonly kind: 'unit'; readonly from: string }
  | { readonly kind: 'type' | 'space'; readonly from: string; readonly to: string };

/** Reads the `adopt` option. @throws OptionError */
export function adoptionsOf(texts: readonly string[] = []): Adoption[] {
  return list('adopt', texts).map((text) => {
    const [, owner, name] = /^(container|unit):(.+)$/s.exec(text) ?? [];
    if (name) return { kind: owner as 'container' | 'unit', from: name };
    const [, kind, from, to] = /^(type|space):([^=]+)=(.+)$/s.exec(text) ?? [];
    if (from && to && from !== to) return { kind: kind as 'type' | 'space', from, to };
    throw new OptionError(
      'adopt',
      `takes container:OLD, type:OLD=NEW, space:OLD=NEW or unit:OLD, not ${inspect(text)}`,
    );
  });
}
