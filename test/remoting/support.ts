import { GigaSpace, SpaceProxy } from 'spaceunit';
import { CORE, SCAN } from '../namespaces/support.ts';
import { startUnit } from '../support/unit.ts';

export { gate, until } from '../events/rig.ts';
export { failureOf } from '../namespaces/support.ts';

const SPACE = CORE.replace('id="space"', 'id="space" space-name="${space:desks}"');
export const ANNOTATIONS = `${SPACE}${SCAN}<os-core:giga-space-context/><os-remoting:annotation-support/>`;
export const EXPORTER = `${ANNOTATIONS}<os-remoting:service-exporter id="exporter"/>`;

export function container(children = '', attributes = '') {
  return `<os-events:polling-container id="calls" giga-space="gigaSpace" ${attributes}>
    <os-events:listener ref="exporter"/>${children}</os-events:polling-container>`;
}

const NAMES = `Autowired, ClusterInfoContext, Component, EventDrivenProxy, ExecutorProxy, GigaSpaceContext,
  PostConstruct, PostPrimary, PreDestroy, type Remote, RemotingService, Routing, SpaceDocument, Transactional`;

export function source(code) {
  return { 'src/code.ts': `import { ${NAMES.replace(/\s+/g, ' ')} } from 'spaceunit';\n${code}` };
}

/** The bean `desk`. A test gives it a `work` of its own, which `run` calls. */
export const DESK = `
  export class Order {
    constructor(public customer: number) {}
    getCustomer() { return this.customer; }
  }

  @RemotingService
  export class Desk {
    @ClusterInfoContext cluster;
    @GigaSpaceContext gigaSpace;
    work = (...args) => args;
    runs = 0;

    run(...args) { this.runs++; return this.work(...args); }
    where() { return this.cluster.instanceId; }
    byId(note: string, @Routing id: number) { return this.where(); }
    byOrder(@Routing('getCustomer') order: Order) { return this.where(); }
    @Routing('customer') byProperty(order) { return this.where(); }
    copy(order: Order): Order { return new Order(order.getCustomer() + 1); }
  }`;

/** A unit that exports Desk, with a proxy of each kind, named after it. */
export function startDesk(options = {}, attributes = '') {
  const proxies = ['executor', 'event-driven'].map(
    (kind) => `<os-remoting:${kind}-proxy id="${kind}" giga-space="all" interface="Desk" ${attributes}/>`,
  );
  const all = '<os-core:giga-space id="all" space="space" clustered="true"/>';
  return startUnit(`${EXPORTER}${all}${container()}${proxies.join('')}`, source(DESK), options);
}

/** A GigaSpace of a caller outside the unit. */
export async function connect(name, grid) {
  const space = new SpaceProxy({ name, grid });
  await space.open();
  return new GigaSpace({ space });
}
