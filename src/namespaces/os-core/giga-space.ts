import { getOrAdd } from '../../common/collections.js';
import { option, type OptionsOf, pickOptions } from '../../common/declaration.js';
import { kindOf } from '../../kernel/kinds.js';
import { GIGA_SPACE_OPTIONS, GigaSpace } from '../../space/api/giga-space.js';
import { SPACE_OPTIONS } from '../../space/api/space.js';
import type { Isolation } from '../../space/stores/store.js';
import { builtIn, unsupported } from '../built-in.js';
import { readSpaceTypeChild } from './space-type.js';
import { checkTimeoutUnit } from './transaction-manager.js';

export const GIGA_SPACE = kindOf(GigaSpace);

/** The `tx-timeout` of each GigaSpace that has one, which serves the containers that state none. */
export const containerTimeouts = new WeakMap<GigaSpace, number>();

const clusteredViews = new WeakMap<GigaSpace, GigaSpace>();

/** A GigaSpace with the same settings that reaches every partition. */
export function clusteredView(gigaSpace: GigaSpace): GigaSpace {
  if (gigaSpace.clustered || gigaSpace.space.partitions === 1) return gigaSpace;
  return getOrAdd(clusteredViews, gigaSpace, () => new GigaSpace({ ...gigaSpace.givenOptions, clustered: true }));
}

const ISOLATIONS = new Map<unknown, Isolation>([
  ['DEFAULT', 'repeatable-read'],
  ['REPEATABLE_READ', 'repeatable-read'],
  ['READ_COMMITTED', 'read-committed'],
  ['READ_UNCOMMITTED', 'dirty-read'],
]);

export const GIGA_SPACE_XML_OPTIONS = {
  ...GIGA_SPACE_OPTIONS,
  /** How many seconds the transactions of containers on it may last, unless they state their own timeout. */
  txTimeout: option.seconds(),
  types: SPACE_OPTIONS.types,
  // It also takes the Java names, and is checked once they are translated.
  defaultIsolation: option.text(),
};

function isolationOf(name: unknown): Isolation | undefined {
  const isolation = ISOLATIONS.get(name) ?? name;
  GIGA_SPACE_OPTIONS.defaultIsolation.check('defaultIsolation', isolation);
  return isolation as Isolation | undefined;
}

const PER_CALL = unsupported('Pass the option to each call instead.');

export const gigaSpace = builtIn({
  classNames: ['org.openspaces.core.GigaSpaceFactoryBean'],
  type: GigaSpace,
  options: GIGA_SPACE_XML_OPTIONS,
  aliases: { txManager: 'transactionManager', spaceTypes: 'types', defaultIsolationLevelName: 'defaultIsolation' },
  unimplemented: {
    defaultWriteModifiers: PER_CALL,
    defaultReadModifiers: PER_CALL,
    defaultTakeModifiers: PER_CALL,
    defaultCountModifiers: PER_CALL,
    defaultClearModifiers: PER_CALL,
    defaultChangeModifiers: PER_CALL,
  },
  children: { 'space-type': readSpaceTypeChild },
  check: (options) => void isolationOf(options.constants().defaultIsolation),
  checkWiring: (options) => checkTimeoutUnit(options, 'txTimeout'),
  async create(options: OptionsOf<typeof GIGA_SPACE_XML_OPTIONS>) {
    const defaultIsolation = isolationOf(options.defaultIsolation);
    const bean = new GigaSpace(pickOptions(GIGA_SPACE_OPTIONS, { ...options, defaultIsolation }));
    for (const type of options.types ?? []) await bean.registerType(type);
    if (options.txTimeout !== undefined) containerTimeouts.set(bean, options.txTimeout);
    return bean;
  },
});
