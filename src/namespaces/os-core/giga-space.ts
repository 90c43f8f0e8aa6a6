import { option, type OptionsOf, pickOptions } from '../../common/declaration.js';
import { attributeValue } from '../../config/element.js';
import { kindOf } from '../../kernel/kinds.js';
import { constant } from '../../kernel/values.js';
import { modifiersIn } from '../../space/api/call-arguments.js';
import { isolationNamed } from '../../space/api/call-options.js';
import { GIGA_SPACE_OPTIONS, GigaSpace } from '../../space/api/giga-space.js';
import { MODIFIER_KINDS } from '../../space/api/modifiers.js';
import { SPACE_OPTIONS } from '../../space/api/space.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { builtIn, type ChildParser } from '../built-in.js';
import { readSpaceTypeChild } from './space-type.js';
import { checkTimeoutUnit } from './transaction-manager.js';

export const GIGA_SPACE = kindOf(GigaSpace);

/** The `tx-timeout` of each GigaSpace that has one, which serves the containers that state none. */
export const containerTimeouts = new WeakMap<GigaSpace, number>();

export const GIGA_SPACE_XML_OPTIONS = {
  ...GIGA_SPACE_OPTIONS,
  /** How many seconds the transactions of containers on it may last, unless they state their own timeout. */
  txTimeout: option.seconds(),
  types: SPACE_OPTIONS.types,
  // It also takes the Java names, and is checked once they are translated.
  defaultIsolation: option.text(),
};

/** `<write-modifier>` and its kin. Several of one kind add up. */
const MODIFIER_CHILDREN = Object.fromEntries(
  MODIFIER_KINDS.map((kind): [string, ChildParser] => [
    `${kind.toLowerCase()}-modifier`,
    (child, options) =>
      options.append(`default${kind}Modifiers`, constant(attributeValue(child, 'value'), child.location)),
  ]),
);

/** As in GigaSpaces, modifiers that cannot work fail the calls that use them, and not the start. */
function checkModifiers(options: BuiltInOptions): void {
  for (const kind of MODIFIER_KINDS) {
    const name = `default${kind}Modifiers`;
    const modifiers = modifiersIn(kind, options.known(name));
    if (!modifiers.obstacle) continue;
    options.context.diagnostics.warning(
      options.given(name)!.location,
      `each ${kind.toLowerCase()} with the default ${String(modifiers)} will fail: ${modifiers.obstacle}`,
    );
  }
}

export const gigaSpace = builtIn({
  classNames: ['org.openspaces.core.GigaSpaceFactoryBean'],
  type: GigaSpace,
  options: GIGA_SPACE_XML_OPTIONS,
  aliases: { txManager: 'transactionManager', spaceTypes: 'types', defaultIsolationLevelName: 'defaultIsolation' },
  children: { 'space-type': readSpaceTypeChild, ...MODIFIER_CHILDREN },
  check(options) {
    isolationNamed(options.constants().defaultIsolation);
    checkModifiers(options);
  },
  checkWiring: (options) => checkTimeoutUnit(options, 'txTimeout'),
  async create(options: OptionsOf<typeof GIGA_SPACE_XML_OPTIONS>) {
    const defaultIsolation = isolationNamed(options.defaultIsolation);
    const bean = new GigaSpace(pickOptions(GIGA_SPACE_OPTIONS, { ...options, defaultIsolation }));
    for (const type of options.types ?? []) await bean.registerType(type);
    if (options.txTimeout !== undefined) containerTimeouts.set(bean, options.txTimeout);
    return bean;
  },
});
