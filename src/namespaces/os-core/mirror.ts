import { option, pickOptions } from '../../common/declaration.js';
import { OptionError } from '../../common/options.js';
import { attributeOf, type XmlElement } from '../../config/element.js';
import { constant, reference } from '../../kernel/values.js';
import { addressesFor, addressOf, theMirror } from '../../persistency/mirror/address.js';
import { Mirror, MIRROR_OPTIONS, type MirrorOptions } from '../../persistency/mirror/mirror.js';
import { type BuiltInOptions, optionsOf } from '../built-in-options.js';
import { builtIn, ignored, unsupported } from '../built-in.js';
import { scopeOf, unitLinks } from '../unit-links.js';
import { checkEngineProperties, MIRROR_PROPERTIES } from './engine-properties.js';
import { noteEmbedded } from './mode-callbacks.js';
import { LOGIN_INSTEAD, SPACE_LIFECYCLE, spacesByName } from './space-proxy.js';
import { claimForUnit } from './unit-claim.js';

const URL = /^\/\.\/([^/?]+)(?:\?(.*))?$/;
const DISCOVERY = ['groups', 'locators', 'timeout'];

export const mirror = builtIn<Mirror, MirrorOptions>({
  classNames: ['org.openspaces.core.space.MirrorSpaceFactoryBean'],
  type: Mirror,
  options: {
    ...MIRROR_OPTIONS,
    url: option.text(),
    schema: option.text({ mayBeEmpty: true }),
    operationGrouping: option.text(),
    properties: option.record(),
  },
  aliases: { spaceSyncEndpoint: 'syncEndpoint', spaceSynchronizationEndpoint: 'syncEndpoint' },
  // So that the message has the attribute's name.
  derived: ['syncEndpoint'],
  unimplemented: {
    lookupGroups: ignored(),
    lookupLocators: ignored(),
    lookupTimeout: ignored(),
    externalDataSource: unsupported('Make it a space-sync-endpoint, with onOperationsBatchSynchronization().'),
    securityConfig: unsupported(LOGIN_INSTEAD),
  },
  children: {
    'source-space': readSourceSpace,
    properties: 'properties',
    'tx-support': ({ location, tag }, { context }) =>
      context.ignored(location, `<${tag}>`, 'changes come in batches, and transactions are not put together again'),
  },
  constructorArgs: ['url'],
  checkWiring: checkSettings,
  check(options) {
    checkEngineProperties(options, MIRROR_PROPERTIES);
    if (options.given('url')) readUrl(options);
    const { context, location, subject } = options;
    if (!options.given('syncEndpoint')) context.diagnostics.error(location, `${subject} needs a space-sync-endpoint`);
    const { name = MIRROR_OPTIONS.name.facts.default, sourceSpace } = options.constants();
    const address = addressOf({ name: String(name), sourceSpace: sourceSpace as string | undefined });
    if (spacesByName(context).has(address))
      throw new OptionError('url', `gives the unit ${theMirror(address)} a second time`);
    spacesByName(context).set(address, options);
    unitLinks(context).offers.set(theMirror(address), location);
    claimForUnit(options);
  },
  create(options, settings) {
    const { dataDir, grid, group } = settings;
    const own = pickOptions(MIRROR_OPTIONS, { ...options, dataDir, grid });
    return noteEmbedded(new Mirror({ ...own, unit: options.unit, scope: group }), settings);
  },
  lifecycle: SPACE_LIFECYCLE,
});

/** The space's own unit decides its partitions and backups, and the mirror serves however many there are. */
function readSourceSpace(element: XmlElement, options: BuiltInOptions): void {
  const name = attributeOf(element, 'name');
  if (name) options.readAttribute('sourceSpace', name);
}

function readUrl(options: BuiltInOptions): void {
  const { location } = options.given('url')!;
  const [, name, query] = URL.exec(String(options.constants().url).trim()) ?? [];
  if (name === undefined) throw new OptionError('url', 'must name the mirror, as /./mirror-service does');
  options.set('name', constant(name, location), 'url');
  for (const [key, value] of new URLSearchParams(query)) {
    if (DISCOVERY.includes(key)) options.context.ignored(location, `the URL parameter ${key}`);
    else if (`${key}=${value}` !== 'schema=mirror') options.context.unsupported(location, `the URL parameter ${key}`);
  }
}

function checkSettings(options: BuiltInOptions): void {
  const { schema = 'mirror', operationGrouping } = options.constants() as Record<string, string | undefined>;
  if (schema !== 'mirror') options.context.unsupported(options.given('schema')!.location, `schema="${schema}"`);
  if (operationGrouping === undefined || operationGrouping === 'group-by-replication-bulk') return;
  options.context.ignored(
    options.given('operationGrouping')!.location,
    `operation-grouping="${operationGrouping}"`,
    'changes come in batches, which may split a transaction or join several',
  );
}

/** Has a mirrored space start after its mirror and stop before it, whether that is in its unit or in another. */
export function linkToMirror(space: BuiltInOptions): void {
  const { context, location } = space;
  const { settings, registry } = context;
  space.set(
    'mirrorScopeOf',
    constant((address: string) => scopeOf(theMirror(address), settings), location),
  );
  context.afterDefinitions(() => {
    const { name, mirrorName } = space.constants() as Record<string, string | undefined>;
    const definitionOf = (options: BuiltInOptions) => registry.definitions.find((one) => optionsOf(one) === options);
    for (const address of addressesFor(name!, mirrorName)) {
      const own = spacesByName(context).get(address);
      const bean = own?.builtIn === mirror ? definitionOf(own)?.names[0] : undefined;
      if (bean === undefined) unitLinks(context).wishes.add(theMirror(address));
      else definitionOf(space)?.dependsOn.push(reference(bean, location));
    }
  });
}
