import { option, pickOptions } from '../../common/declaration.js';
import { required } from '../../common/options.js';
import type { Lifecycle } from '../../kernel/definition.js';
import { constant, reference } from '../../kernel/values.js';
import { EmbeddedSpace } from '../../space/api/embedded-space.js';
import { SPACE_PROXY_OPTIONS, SpaceProxy, type SpaceProxyOptions } from '../../space/api/space-proxy.js';
import type { Space } from '../../space/api/space.js';
import type { SpaceTypeOptions } from '../../space/entries/types/type-options.js';
import { optionsOf, type BuiltInOptions } from '../built-in-options.js';
import { builtIn, ignored, unsupported } from '../built-in.js';
import { perUnit } from '../namespace.js';
import type { Group, UnitSettings } from '../settings.js';
import { beanIn, wiredBean } from '../static-values.js';
import { scopeOf, theSpace, unitLinks } from '../unit-links.js';
import { checkEngineProperties } from './engine-properties.js';

/** The spaces that the unit itself has. */
export const spacesByName = perUnit(() => new Map<string, BuiltInOptions>());

export const LOGIN_INSTEAD = "On a grid, put the login in the grid's URL.";

const groups = new WeakMap<Space, Group | undefined>();

/** Has the other units of this process find a space once it is open. */
export function shareWhenOpen<Own extends Space>(space: Own, settings: UnitSettings): Own {
  groups.set(space, settings.group);
  return space;
}

export const SPACE_LIFECYCLE: Lifecycle<Space> = {
  async init(bean) {
    await bean.open();
    if (bean instanceof EmbeddedSpace) bean.share(groups.get(bean));
  },
  destroy: (bean) => bean.destroy(),
  idle: (bean) => bean.forwarding.idle(),
  activity: (bean) => bean.forwarding.activity,
};

export const spaceProxy = builtIn({
  classNames: ['org.openspaces.core.space.SpaceProxyFactoryBean'],
  type: SpaceProxy,
  options: { ...SPACE_PROXY_OPTIONS, properties: option.record() },
  aliases: { spaceName: 'name' },
  derived: ['name'],
  unimplemented: {
    lookupGroups: ignored(),
    lookupLocators: ignored(),
    instanceId: unsupported('A proxy reaches every partition. Give a call a routing value to keep it to one.'),
    securityConfig: unsupported(LOGIN_INSTEAD),
    credentialsProvider: unsupported(LOGIN_INSTEAD),
  },
  children: { properties: 'properties' },
  constructorArgs: ['name'],
  check(options) {
    checkEngineProperties(options, undefined, true);
    if (!options.given('name') && options.id) options.set('name', constant(options.id, options.location));
    checkProxy(options);
  },
  create: createProxy,
  lifecycle: SPACE_LIFECYCLE,
});

export function checkProxy(options: BuiltInOptions): void {
  const name = required('name', options.constants().name as string | undefined);
  options.context.afterDefinitions(() => link(options, name), { early: true });
}

export function createProxy(options: SpaceProxyOptions, settings: UnitSettings): SpaceProxy {
  const own = pickOptions(SPACE_PROXY_OPTIONS, { ...options, grid: settings.grid });
  return new SpaceProxy({ ...own, scope: scopeOf(theSpace(options.name), settings) });
}

/** The name of the space that a container works on, directly or through a proxy, or else the space's bean. */
export function spaceOf(container: BuiltInOptions): unknown {
  const gigaSpace = optionsOf(wiredBean(container, 'gigaSpace'));
  const space = gigaSpace && beanIn(gigaSpace, 'space');
  return optionsOf(space)?.known('name') ?? space;
}

/** A proxy of one of the unit's own spaces waits for it to open. Without a grid, it is that very space. */
function link(options: BuiltInOptions, name: string): void {
  const { context, location } = options;
  const proxy = [...context.registry.withInnerBeans()].find((definition) => optionsOf(definition) === options);
  if (!proxy) return;
  proxy.type = SpaceProxy;
  const wanted = spacesByName(context).get(name);
  const own = wanted && context.registry.definitions.find((definition) => optionsOf(definition) === wanted);
  if (!wanted) unitLinks(context).needs.set(theSpace(name), location);
  if (!own) return;
  const ownSpace = reference(own.names[0]!, location);
  if (context.settings.grid !== undefined) {
    const create = proxy.create.bind(proxy);
    proxy.dependsOn.push(ownSpace);
    proxy.inputs = [ownSpace, ...proxy.inputs];
    proxy.create = async ([origin, ...inputs]) => Object.assign((await create(inputs)) as Space, { origin });
    return;
  }
  proxy.lifecycles.length = 0;
  proxy.inputs = [ownSpace, options.given('types')?.value ?? constant([], location)];
  proxy.create = (inputs) => {
    const [space, types] = inputs as [Space, SpaceTypeOptions[]];
    for (const type of types) space.types.declare(type);
    return space;
  };
}
