import { OptionError, required, wholeNumber } from '../../common/options.js';
import { kindOf } from '../../kernel/kinds.js';
import { constant } from '../../kernel/values.js';
import { EmbeddedSpace, type EmbeddedSpaceOptions } from '../../space/embedded-space.js';
import { builtInElement } from '../built-in-element.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { builtIn } from '../built-in.js';
import { perUnit } from '../foresight.js';
import { FLAG, ignored, NUMBER, ONE_PARTITION, TEXT, unsupported } from '../option-specs.js';
import { checkEngineProperties } from './engine-properties.js';
import { readSpaceTypeChild } from './space-type.js';
import { readSpaceUrl } from './space-url.js';

export const SPACE = kindOf(EmbeddedSpace, 'a space');

const DURABLE_INSTEAD = 'To keep entries across restarts, give the unit a data directory.';

const spacesByName = perUnit(() => new Map<string, BuiltInOptions>());

export const space = builtIn({
  classNames: ['org.openspaces.core.space.UrlSpaceFactoryBean'],
  type: EmbeddedSpace,
  options: {
    name: { ...TEXT, aliases: ['spaceName'] },
    url: TEXT,
    types: { type: 'list', aliases: ['spaceTypes'] },
    capacity: NUMBER,
    capacityBytes: NUMBER,
    versioned: FLAG,
    properties: { type: 'properties' },
    lookupGroups: ignored(),
    lookupLocators: ignored(),
    lookupTimeout: ignored(),
    noWriteLease: ignored(),
    registerForSpaceModeNotifications: ignored(),
    enableMemberAliveIndicator: ignored(),
    clusterSchema: ignored(ONE_PARTITION),
    schema: unsupported(DURABLE_INSTEAD, 'default'),
    mirror: { ...unsupported(DURABLE_INSTEAD, 'false'), aliases: ['mirrored'] },
    fifo: unsupported('Set fifo-support="ALL" on each space-type that needs it.', 'false'),
    spaceDataSource: unsupported(DURABLE_INSTEAD),
    externalDataSource: unsupported(DURABLE_INSTEAD),
    spaceSyncEndpoint: { ...unsupported(DURABLE_INSTEAD), aliases: ['spaceSynchronizationEndpoint'] },
    gatewayTargets: unsupported(),
    secured: unsupported(undefined, 'false'),
    securityConfig: unsupported(),
    credentialsProvider: unsupported(),
    filterProviders: unsupported(),
    replicationFilterProvider: unsupported(),
    cachePolicy: unsupported(),
    urlProperties: unsupported(),
    parameters: unsupported(),
  },
  constructorArgs: ['url'],
  check(options) {
    checkEngineProperties(options);
    if (options.given('url') && !readSpaceUrl(options)) return;
    if (!options.given('name') && options.id) options.set('name', constant(options.id, options.location));
    const { capacity = 1, capacityBytes = 1, ...stated }: Partial<EmbeddedSpaceOptions> = options.constants();
    const name = required('name', stated.name);
    wholeNumber('capacity', capacity, 1);
    wholeNumber('capacityBytes', capacityBytes, 1);
    const first = spacesByName(options.context).get(name)?.location;
    if (!first) return void spacesByName(options.context).set(name, options);
    throw new OptionError(
      'name',
      `gives a second space the name "${name}": the first is at ${first.file}:${first.line}`,
    );
  },
  create: (options: EmbeddedSpaceOptions, { dataDir }) => new EmbeddedSpace({ ...options, dataDir }),
  lifecycle: { init: (bean) => bean.open(), destroy: (bean) => bean.destroy() },
});

/** The same, but that its constructor takes a name. */
export const namedSpace = builtIn({
  ...space,
  classNames: ['org.openspaces.core.space.EmbeddedSpaceFactoryBean'],
  constructorArgs: ['name'],
});

export const parseSpace = builtInElement(space, {
  'space-type': readSpaceTypeChild,
  properties: 'properties',
  // A space always keeps every entry in memory.
  'all-in-cache-policy': () => {},
});
