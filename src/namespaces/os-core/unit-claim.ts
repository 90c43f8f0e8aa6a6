import { existsSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';
import { EventContainer } from '../../events/containers/container.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { constant } from '../../kernel/values.js';
import type { UnitClaim } from '../../space/stores/valkey/unit-identity.js';
import { type BuiltInOptions, optionsOf } from '../built-in-options.js';
import { listenerOf } from '../os-events/listener.js';
import { beanIn, wiredBeans } from '../static-values.js';
import { locationOf } from './double-storage.js';
import { spaceOf } from './space-proxy.js';

/** Has a space tell its grid which unit it is part of. */
export function claimForUnit(space: BuiltInOptions): void {
  if (space.context.settings.grid === undefined) return;
  const claim = {};
  space.set('unit', constant(claim, space.location));
  space.context.beforeLinking(() => void Object.assign(claim, unitClaimOf(space)));
}

function unitClaimOf(space: BuiltInOptions): UnitClaim {
  const { registry, settings } = space.context;
  const { root, adoptedUnits } = settings;
  const packageName = packageNameIn(root);
  // A name such as "processor" says little by itself, so it goes with the place or the class that gets the entries.
  const consumer = (name: unknown, receiver: BeanDefinition | undefined): string =>
    `${String(name)} > ${locationOf(optionsOf(receiver)) ?? receiver?.type?.name ?? ''}`;

  const consumers = [...registry.withInnerBeans()].flatMap((definition) => {
    const container = definition.type?.prototype instanceof EventContainer && optionsOf(definition);
    if (!container || spaceOf(container) !== space.known('name')) return [];
    const receivers = container.given('archiveHandler')
      ? wiredBeans(container, 'archiveHandler')
      : [listenerOf(container)];
    return receivers.map((receiver) => consumer(container.known('name'), receiver));
  });
  if (space.given('syncEndpoint')) consumers.push(consumer('write-behind', beanIn(space, 'syncEndpoint')));
  const places = [`${hostname()}:${root}`];
  const [name, folder] = [packageName ?? basename(root), join(root, '.spaceunit', 'grid')];
  return { name, isPackage: !!packageName, places, consumers, adopts: adoptedUnits, folder };
}

function packageNameIn(root: string): string | undefined {
  const file = join(root, 'package.json');
  if (!existsSync(file)) return undefined;
  return (JSON.parse(new TextDecoder().decode(readFileSync(file))) as { name?: string }).name;
}
