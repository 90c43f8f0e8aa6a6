// What a space's data source and endpoint add to its element.
import { pickOptions } from '../../common/declaration.js';
import { OptionError } from '../../common/options.js';
import type { XmlElement } from '../../config/element.js';
import { waitWithinTransaction } from '../../events/containers/container-options.js';
import { beanDefinition, type BeanDefinition } from '../../kernel/definition.js';
import { constant, reference } from '../../kernel/values.js';
import type { LoadFilter } from '../../space/api/load-filter.js';
import { loadQueries } from '../../persistency/load/load-query.js';
import {
  PERSISTENCY_OPTIONS,
  PERSISTENT_SPACE_OPTIONS,
  type PersistentSpaceOptions,
  TWO_ENDPOINTS,
} from '../../persistency/persistency-options.js';
import { PersistentSpace } from '../../persistency/persistent-space.js';
import { WRITE_BEHIND_OPTIONS, WriteBehindContainer, type WriteBehindOptions } from '../../persistency/write-behind.js';
import { EMBEDDED_SPACE_OPTIONS, EmbeddedSpace } from '../../space/api/embedded-space.js';
import { DEFAULT_TRANSACTION_TIMEOUT } from '../../space/transactions/transaction-manager.js';
import { optionsOf, type BuiltInOptions } from '../built-in-options.js';
import { checkDoubleStorage } from './double-storage.js';
import { linkToMirror } from './mirror.js';

const LOADING = ['fetchSize', 'loadConcurrency'];

/** In XML, the options of write-behind stand beside those of its space. */
export const PERSISTENCY_XML_OPTIONS = { ...PERSISTENCY_OPTIONS, ...WRITE_BEHIND_OPTIONS };

export function createSpace(options: PersistentSpaceOptions & WriteBehindOptions): EmbeddedSpace {
  if (!options.dataSource && !options.syncEndpoint && !options.mirror)
    return new EmbeddedSpace({ ...pickOptions(EMBEDDED_SPACE_OPTIONS, options), unit: options.unit });
  const writeBehind = pickOptions(WRITE_BEHIND_OPTIONS, options);
  return new PersistentSpace({
    ...pickOptions(PERSISTENT_SPACE_OPTIONS, options),
    writeBehind,
    loadFilters: options.loadFilters,
    unit: options.unit,
    mirrorScopeOf: options.mirrorScopeOf,
  });
}

export function readWriteBehind(child: XmlElement, options: BuiltInOptions): void {
  options.readAttributes(child);
  options.context.beforeLinking(() => {
    if (options.given('syncEndpoint') || isMirrored(options)) return;
    options.context.diagnostics.error(child.location, `<${child.tag}> needs a space-sync-endpoint on its space`);
  });
}

/** The original's persistent profile only enables the data source and the endpoint. */
export function checkSchema(options: BuiltInOptions, suggestion: string): void {
  const given = options.given('schema');
  const schema = String(options.constants().schema);
  if (!given?.value || schema === 'default' || (schema === 'persistent' && hasPersistency(options))) return;
  options.context.unsupported(given.location, `${given.label}="${schema}"`, suggestion);
}

function hasPersistency(options: BuiltInOptions): boolean {
  return Boolean(options.given('dataSource') ?? options.given('syncEndpoint')) || isMirrored(options);
}

function isMirrored(options: BuiltInOptions): boolean {
  return options.known('mirror') === true;
}

/** Checks a space's options, and has its load queries and its write-behind container wired once all beans are read. */
export function preparePersistency(options: BuiltInOptions): void {
  const { context, location } = options;
  const mirrored = isMirrored(options);
  const hasEndpoint = options.given('syncEndpoint') !== undefined;
  // A placeholder often switches the mirror off and leaves its properties.
  const isIdle = (name: string) => !mirrored && options.given(name)?.label.startsWith('cluster-config.mirror-service.');
  for (const name of ['mirrorName', ...Object.keys(WRITE_BEHIND_OPTIONS)].filter(isIdle)) {
    const given = options.given(name)!;
    if (name !== 'mirrorName' && hasEndpoint) continue;
    context.ignored(given.location, `the property ${given.label}`, 'the space is not mirrored');
  }
  for (const [names, isMet, spelling] of [
    [LOADING, options.given('dataSource'), 'space-data-source'],
    [Object.keys(WRITE_BEHIND_OPTIONS), hasEndpoint || mirrored, 'space-sync-endpoint'],
  ] as const) {
    const stray = names.find((name) => options.given(name) && !isIdle(name));
    if (stray && !isMet) throw new OptionError(stray, `needs a ${spelling}`);
  }
  const stated = options.constants();
  if (!hasPersistency(options)) return;
  const writesItself = hasEndpoint && stated.usage !== 'read-only';
  if (mirrored && writesItself) throw new OptionError('mirror', TWO_ENDPOINTS);
  if (mirrored) linkToMirror(options);
  const writes = writesItself || mirrored;
  const { lingerTime = 0, txTimeout = DEFAULT_TRANSACTION_TIMEOUT } = stated as WriteBehindOptions;
  waitWithinTransaction('lingerTime', lingerTime, txTimeout);

  const providers: object[] = [];
  options.set('loadQueries', constant(providers, location));
  if (options.given('dataSource')) options.set('loadFilters', constant([], location));
  const own = (): BeanDefinition | undefined =>
    [...context.registry.withInnerBeans()].find((one) => optionsOf(one) === options);
  context.afterDefinitions(() => {
    const name = own()?.names[0];
    if (writes && name !== undefined) context.registry.add(writeBehindBean(name, options));
  });
  context.eachBean((definition, type) => {
    const [name] = definition.names;
    if (name === undefined || !options.given('dataSource') || loadQueries.of(type).length === 0) return;
    definition.lifecycles.push({ init: (bean) => void providers.push(bean as object) });
    own()?.dependsOn.push(reference(name, definition.location));
  });
  if (writes) context.beforeLinking(() => checkDoubleStorage(options));
}

/** The filters that a space will load with. Undefined if it has no data source. */
export function loadFiltersOf(space: BuiltInOptions | undefined): LoadFilter[] | undefined {
  return space?.constants().loadFilters as LoadFilter[] | undefined;
}

/** The space starts and stops its container. As a bean, it also counts for `idle()` and in the summary. */
function writeBehindBean(spaceName: string, { location }: BuiltInOptions): BeanDefinition {
  const container = (bean: unknown) => bean as WriteBehindContainer;
  return beanDefinition({
    names: [`${spaceName}.write-behind`],
    location,
    type: WriteBehindContainer,
    inputs: [reference(spaceName, location)],
    create: ([space]) => (space as PersistentSpace).writeBehind,
    lifecycles: [
      { idle: (bean) => container(bean).idle(), activity: (bean) => container(bean).activity },
      // Its space destroys it.
      { destroy() {} },
    ],
  });
}
