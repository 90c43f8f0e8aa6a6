// What a space's data source and endpoint add to its element.
import { OptionError, pickOptions } from '../../common/options.js';
import type { XmlElement } from '../../config/element.js';
import { beanDefinition, type BeanDefinition } from '../../kernel/definition.js';
import { kindWithMethod } from '../../kernel/kinds.js';
import { constant, reference } from '../../kernel/values.js';
import type { LoadFilter } from '../../space/api/load-filter.js';
import { loadQueries } from '../../persistency/load/load-query.js';
import { type PersistencyOptions, persistencySettings } from '../../persistency/persistency-options.js';
import { PERSISTENT_SPACE_OPTIONS, PersistentSpace } from '../../persistency/persistent-space.js';
import { WRITE_BEHIND_OPTIONS, WriteBehindContainer, type WriteBehindOptions } from '../../persistency/write-behind.js';
import { EMBEDDED_SPACE_OPTIONS, EmbeddedSpace, type EmbeddedSpaceOptions } from '../../space/api/embedded-space.js';
import { optionsOf, type BuiltInOptions } from '../built-in-options.js';
import type { OptionSpec } from '../built-in.js';
import { NUMBER, TEXT } from '../option-specs.js';
import { checkDoubleStorage } from './double-storage.js';

const LOADING = ['fetchSize', 'loadConcurrency'] as const;

export const PERSISTENCY_OPTIONS: Readonly<Record<string, OptionSpec>> = {
  dataSource: {
    type: kindWithMethod('a data source (with the method initialLoad)', 'initialLoad'),
    aliases: ['spaceDataSource'],
  },
  syncEndpoint: {
    type: kindWithMethod('a synchronization endpoint (with the method synchronize)', 'synchronize'),
    aliases: ['spaceSyncEndpoint', 'spaceSynchronizationEndpoint'],
  },
  usage: TEXT,
  ...Object.fromEntries([...LOADING, ...WRITE_BEHIND_OPTIONS].map((name) => [name, NUMBER])),
};

type FlatOptions = EmbeddedSpaceOptions & PersistencyOptions & WriteBehindOptions;

export function createSpace(options: FlatOptions): EmbeddedSpace {
  if (!options.dataSource && !options.syncEndpoint)
    return new EmbeddedSpace(pickOptions(options, EMBEDDED_SPACE_OPTIONS));
  return new PersistentSpace({
    ...pickOptions(options, PERSISTENT_SPACE_OPTIONS),
    writeBehind: pickOptions(options, WRITE_BEHIND_OPTIONS),
  });
}

export function readWriteBehind(child: XmlElement, options: BuiltInOptions): void {
  options.readAttributes(child);
  if (options.given('syncEndpoint')) return;
  options.context.diagnostics.error(child.location, `<${child.tag}> needs a space-sync-endpoint on its space`);
}

/** The original's persistent profile only enables the data source and the endpoint. */
export function checkSchema(options: BuiltInOptions, suggestion: string): void {
  const given = options.given('schema');
  const schema = String(options.constants().schema);
  if (!given?.value || schema === 'default' || (schema === 'persistent' && hasPersistency(options))) return;
  options.context.unsupported(given.location, `${given.label}="${schema}"`, suggestion);
}

function hasPersistency(options: BuiltInOptions): boolean {
  return Boolean(options.given('dataSource') ?? options.given('syncEndpoint'));
}

/** Checks a space's options, and has its load queries and its write-behind container wired once all beans are read. */
export function preparePersistency(options: BuiltInOptions): void {
  const { context, location } = options;
  for (const [names, needed, spelling] of [
    [LOADING, 'dataSource', 'space-data-source'],
    [WRITE_BEHIND_OPTIONS, 'syncEndpoint', 'space-sync-endpoint'],
  ] as const) {
    const stray = names.find((name) => options.given(name));
    if (stray && !options.given(needed)) throw new OptionError(stray, `needs a ${spelling}`);
  }
  const stated = options.constants() as unknown as FlatOptions;
  persistencySettings(stated);
  if (!hasPersistency(options)) return;
  const writes = options.given('syncEndpoint') !== undefined && stated.usage !== 'read-only';
  // A space that is never opened judges the container's options.
  if (writes) createSpace({ ...stated, name: 'trial', syncEndpoint: { synchronize() {} } });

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
    lifecycles: [{ idle: (bean) => container(bean).idle(), activity: (bean) => container(bean).activity }],
  });
}
