import { inspect } from 'node:util';
import { list, OptionError } from '../../common/options.js';

export type Renamed = 'container' | 'type' | 'space';

/** An order to take over what is stored under an old name. A container's entries need no new name. */
export type Adoption =
  | { readonly kind: 'container'; readonly from: string }
  | { readonly kind: 'type' | 'space'; readonly from: string; readonly to: string };

/** Reads the `adopt` option. @throws OptionError */
export function adoptionsOf(texts: readonly string[] = []): Adoption[] {
  return list('adopt', texts).map((text) => {
    const [, container] = /^container:(.+)$/s.exec(text) ?? [];
    if (container) return { kind: 'container', from: container };
    const [, kind, from, to] = /^(type|space):([^=]+)=(.+)$/s.exec(text) ?? [];
    if (from && to && from !== to) return { kind: kind as 'type' | 'space', from, to };
    throw new OptionError('adopt', `takes container:OLD, type:OLD=NEW or space:OLD=NEW, not ${inspect(text)}`);
  });
}
