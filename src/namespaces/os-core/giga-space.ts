import { pickOptions } from '../../common/options.js';
import { kindOf } from '../../kernel/kinds.js';
import { Calls } from '../../space/api/call-options.js';
import { GIGA_SPACE_OPTIONS, GigaSpace, type GigaSpaceOptions } from '../../space/api/giga-space.js';
import type { Isolation } from '../../space/stores/store.js';
import { transactionTimeout } from '../../space/transactions/transaction-manager.js';
import type { SpaceTypeOptions } from '../../space/entries/types/type-options.js';
import { builtInElement } from '../built-in-element.js';
import { builtIn } from '../built-in.js';
import { checkWith } from '../static-values.js';
import { FLAG, NUMBER, TEXT, unsupported } from '../option-specs.js';
import { readSpaceTypeChild } from './space-type.js';
import { SPACE } from './space.js';
import { checkTimeoutUnit, TRANSACTION_MANAGER } from './transaction-manager.js';

export const GIGA_SPACE = kindOf(GigaSpace);

/** The `tx-timeout` of each GigaSpace that has one, which serves the containers that state none. */
export const containerTimeouts = new WeakMap<GigaSpace, number>();

const sources = new WeakMap<GigaSpace, GigaSpaceOptions>();
const clusteredViews = new WeakMap<GigaSpace, GigaSpace>();

/** What a GigaSpace of the unit was made from. */
export function optionsOfGigaSpace(gigaSpace: GigaSpace): GigaSpaceOptions {
  const { space, transactionManager } = gigaSpace;
  return sources.get(gigaSpace) ?? { space, transactionManager };
}

/** A GigaSpace with the same settings that reaches every partition. */
export function clusteredView(gigaSpace: GigaSpace): GigaSpace {
  if (gigaSpace.clustered || gigaSpace.space.partitions === 1) return gigaSpace;
  const view = clusteredViews.get(gigaSpace) ?? new GigaSpace({ ...optionsOfGigaSpace(gigaSpace), clustered: true });
  clusteredViews.set(gigaSpace, view);
  return view;
}

const ISOLATIONS = new Map<unknown, Isolation>([
  ['DEFAULT', 'repeatable-read'],
  ['REPEATABLE_READ', 'repeatable-read'],
  ['READ_COMMITTED', 'read-committed'],
  ['READ_UNCOMMITTED', 'dirty-read'],
]);

interface Options extends GigaSpaceOptions {
  readonly txTimeout?: number;
  readonly types?: readonly SpaceTypeOptions[];
}

function withIsolation<Given extends Partial<Options>>(options: Given): Given {
  return { ...options, defaultIsolation: ISOLATIONS.get(options.defaultIsolation) ?? options.defaultIsolation };
}

const PER_CALL = unsupported('Pass the option to each call instead.');

export const gigaSpace = builtIn({
  classNames: ['org.openspaces.core.GigaSpaceFactoryBean'],
  type: GigaSpace,
  options: {
    space: { type: SPACE, required: true },
    transactionManager: { type: TRANSACTION_MANAGER, aliases: ['txManager'] },
    txTimeout: NUMBER,
    types: { type: 'list', aliases: ['spaceTypes'] },
    defaultReadTimeout: NUMBER,
    defaultTakeTimeout: NUMBER,
    defaultWriteTimeout: NUMBER,
    defaultWriteLease: NUMBER,
    defaultIsolation: { ...TEXT, aliases: ['defaultIsolationLevelName'] },
    clustered: FLAG,
    defaultWriteModifiers: PER_CALL,
    defaultReadModifiers: PER_CALL,
    defaultTakeModifiers: PER_CALL,
    defaultCountModifiers: PER_CALL,
    defaultClearModifiers: PER_CALL,
    defaultChangeModifiers: PER_CALL,
  },
  check(options) {
    const stated: Partial<Options> = options.constants();
    checkWith(Calls, withIsolation(stated));
    if (stated.txTimeout !== undefined) transactionTimeout('txTimeout', stated.txTimeout);
  },
  checkWiring: (options) => checkTimeoutUnit(options, 'txTimeout'),
  async create(options: Options) {
    const own = pickOptions(withIsolation(options), GIGA_SPACE_OPTIONS);
    const bean = new GigaSpace(own);
    sources.set(bean, own);
    for (const type of options.types ?? []) await bean.registerType(type);
    if (options.txTimeout !== undefined) containerTimeouts.set(bean, options.txTimeout);
    return bean;
  },
});

export const parseGigaSpace = builtInElement(gigaSpace, { 'space-type': readSpaceTypeChild });
