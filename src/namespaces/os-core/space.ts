import { option } from '../../common/declaration.js';
import { OptionError, required } from '../../common/options.js';
import { NO_EVICTION, NO_FILTERS, NO_GATEWAYS } from '../../config/left-out.js';
import { constant } from '../../kernel/values.js';
import { type ClusterMember, placementOf } from '../../space/api/cluster-member.js';
import { EMBEDDED_SPACE_OPTIONS, EmbeddedSpace, type EmbeddedSpaceOptions } from '../../space/api/embedded-space.js';
import { SPACE_PROXY_OPTIONS } from '../../space/api/space-proxy.js';
import { Space } from '../../space/api/space.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { builtIn, ignored, unsupported } from '../built-in.js';
import { theSpace, unitLinks } from '../unit-links.js';
import { checkEngineProperties, SPACE_PROPERTIES } from './engine-properties.js';
import { noteEmbedded } from './mode-callbacks.js';
import {
  checkSchema,
  createSpace,
  PERSISTENCY_XML_OPTIONS,
  preparePersistency,
  readWriteBehind,
} from './persistency.js';
import { checkProxy, createProxy, LOGIN_INSTEAD, shareWhenOpen, SPACE_LIFECYCLE, spacesByName } from './space-proxy.js';
import { readSpaceTypeChild } from './space-type.js';
import { isRemoteUrl, joinsCluster, readSpaceUrl } from './space-url.js';
import { claimForUnit } from './unit-claim.js';

const DURABLE_INSTEAD =
  'A unit keeps its entries on disk as it is. To write them to a database, use space-sync-endpoint.';

/** What a jini: URL, which only finds a space, can come with. */
const OF_A_PROXY = new Set(['name', 'url', 'types', 'versioned', 'properties', 'lookupTimeout']);

export const space = builtIn<Space, EmbeddedSpaceOptions & { url?: string; member?: ClusterMember }>({
  classNames: ['org.openspaces.core.space.UrlSpaceFactoryBean'],
  type: EmbeddedSpace,
  options: {
    ...EMBEDDED_SPACE_OPTIONS,
    ...PERSISTENCY_XML_OPTIONS,
    url: option.text(),
    properties: option.record(),
    lookupTimeout: SPACE_PROXY_OPTIONS.lookupTimeout,
    schema: option.text({ mayBeEmpty: true }),
  },
  aliases: {
    spaceName: 'name',
    spaceTypes: 'types',
    mirrored: 'mirror',
    spaceDataSource: 'dataSource',
    spaceSyncEndpoint: 'syncEndpoint',
    spaceSynchronizationEndpoint: 'syncEndpoint',
  },
  derived: ['name'],
  unimplemented: {
    lookupGroups: ignored(),
    lookupLocators: ignored(),
    noWriteLease: ignored(),
    registerForSpaceModeNotifications: ignored(),
    enableMemberAliveIndicator: ignored(),
    clusterSchema: ignored('the SLA gives a space its partitions'),
    fifo: unsupported('Set fifo-support="ALL" on each space-type that needs it.', 'false'),
    externalDataSource: unsupported('Use space-data-source and space-sync-endpoint.'),
    gatewayTargets: unsupported(NO_GATEWAYS),
    secured: unsupported(LOGIN_INSTEAD, 'false'),
    securityConfig: unsupported(LOGIN_INSTEAD),
    credentialsProvider: unsupported(LOGIN_INSTEAD),
    filterProviders: unsupported(NO_FILTERS),
    replicationFilterProvider: unsupported(NO_FILTERS),
    cachePolicy: unsupported(NO_EVICTION),
    urlProperties: unsupported('Write them into the url, after a "?".'),
    parameters: unsupported('Write them into <os-core:properties>.'),
  },
  children: {
    'space-type': readSpaceTypeChild,
    properties: 'properties',
    'write-behind': readWriteBehind,
    // A space always holds every entry itself.
    'all-in-cache-policy': () => {},
  },
  constructorArgs: ['url'],
  checkWiring: (options) => checkSchema(options, DURABLE_INSTEAD),
  check(options) {
    checkEngineProperties(options, SPACE_PROPERTIES, isRemoteUrl(options.constants().url));
    if (options.given('url') && !readSpaceUrl(options)) return;
    if (isRemoteUrl(options.constants().url)) return checkRemote(options);
    preparePersistency(options);
    claimForUnit(options);
    const lookup = options.given('lookupTimeout');
    if (lookup) options.context.ignored(lookup.location, lookup.label);
    if (!options.given('name') && options.id) options.set('name', constant(options.id, options.location));
    const name = required('name', options.constants().name as string | undefined);
    if (joinsCluster(options, name)) return;
    unitLinks(options.context).offers.set(theSpace(name), options.location);
    const first = spacesByName(options.context).get(name)?.location;
    if (!first) return void spacesByName(options.context).set(name, options);
    throw new OptionError(
      'name',
      `gives a second space the name "${name}": the first is at ${first.file}:${first.line}`,
    );
  },
  create({ member, ...options }, settings) {
    if (isRemoteUrl(options.url)) return createProxy(options, settings);
    const { dataDir, grid, clusterInfo } = settings;
    const placement = { dataDir, grid, partitions: clusterInfo.numberOfInstances, instance: clusterInfo.instanceId };
    if (member) Object.assign(placement, placementOf(member, { ...settings, name: options.name }));
    return shareWhenOpen(noteEmbedded(createSpace({ ...options, ...placement }), settings), settings);
  },
  lifecycle: SPACE_LIFECYCLE,
});

function checkRemote(options: BuiltInOptions): void {
  const misplaced = Object.keys(space.options).find((name) => options.given(name) && !OF_A_PROXY.has(name));
  if (misplaced) throw new OptionError(misplaced, 'belongs to the unit that has the space, not to a jini: URL');
  checkProxy(options);
}

/** The same, but that its constructor takes a name. */
export const namedSpace = builtIn({
  ...space,
  classNames: ['org.openspaces.core.space.EmbeddedSpaceFactoryBean'],
  constructorArgs: ['name'],
});
