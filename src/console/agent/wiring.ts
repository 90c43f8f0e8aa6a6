import { ArchivePollingContainer } from '../../archive/archive-container.js';
import { getOrAdd } from '../../common/collections.js';
import { maskSecrets } from '../../config/mask-secrets.js';
import type { EventContainer } from '../../events/containers/container.js';
import { PersistentSpace } from '../../persistency/persistent-space.js';
import { DatabaseDataSource } from '../../persistency/sources/database-data-source.js';
import { WriteBehindContainer } from '../../persistency/write-behind.js';
import type { DateRollover } from '../../rollover/date-rollover.js';
import { SourceContainer } from '../../sources/source-container.js';
import { GigaSpace } from '../../space/api/giga-space.js';
import { spacesOf } from '../../unit/feed/target.js';
import type { ProcessingUnit } from '../../unit/processing-unit.js';
import type { Wiring, WiringNode } from '../api-types.js';
import { kindOf, typesOf } from './snapshot.js';

/** The ways that entries take through a running unit: from data sources, through spaces and containers, to targets. */
export function wiringOf(
  unit: ProcessingUnit,
  containers: ReadonlyMap<string, EventContainer>,
  rollovers: ReadonlyMap<string, DateRollover>,
): Wiring {
  const beanNames = new Map(unit.beansOf(Object).map(({ name, bean }) => [bean as object, name]));
  const nodes = new Map<string, WiringNode>();
  const edges: { from: string; to: string }[] = [];

  function add(kind: WiringNode['kind'], name: string, detail: string, id = `${kind}:${name}`): string {
    nodes.set(id, { id, kind, name, detail });
    return id;
  }

  const numbers = new Map<object, number>();
  function addBean(kind: 'source' | 'target', bean: object): string {
    const className = bean.constructor?.name ?? '';
    const given = beanNames.get(bean);
    const { location } = bean as { location?: unknown };
    const name = given === undefined || given.startsWith('(inner ') ? className : given;
    const detail = typeof location === 'string' ? maskSecrets(location) : className;
    return add(kind, name, detail, `${kind}:${getOrAdd(numbers, bean, () => numbers.size + 1)}`);
  }

  for (const space of spacesOf(unit)) {
    const to = add('space', space.name, typesOf(space).join(', '));
    if (space instanceof PersistentSpace && space.source) edges.push({ from: addBean('source', space.source), to });
  }
  for (const [name, container] of containers) {
    const space = `space:${container.gigaSpace.space.name}`;
    if (container instanceof SourceContainer) {
      edges.push({ from: addBean('source', container.source), to: space });
      continue;
    }
    const id = add('container', name, `${kindOf(container)} container`);
    edges.push({ from: space, to: id });
    for (const target of container.parts.map(targetOf)) {
      if (target && (beanNames.has(target) || target !== container.listenerBean))
        edges.push({ from: id, to: addBean('target', target) });
    }
  }
  for (const [name, rollover] of rollovers) {
    const { typeName, dateProperty } = rollover.stats();
    const id = add('rollover', name, `rolls ${typeName} by ${dateProperty}`);
    for (const bean of unit.needsOf(rollover)) {
      if (bean instanceof GigaSpace) edges.push({ from: `space:${bean.space.name}`, to: id });
      if (bean instanceof DatabaseDataSource) edges.push({ from: id, to: addBean('target', bean) });
    }
  }
  return { nodes: [...nodes.values()], edges };
}

function targetOf(container: EventContainer): object | undefined {
  if (container instanceof ArchivePollingContainer) return container.archiveHandler;
  return container instanceof WriteBehindContainer ? container.endpoint : container.listenerBean;
}
