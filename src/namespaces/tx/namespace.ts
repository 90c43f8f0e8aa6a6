import type { Class, MemberMark } from '../../common/decorators.js';
import { didYouMean } from '../../common/near-miss.js';
import { NAMESPACES } from '../../config/element.js';
import { hasMethod, membersOf, methodNames } from '../../kernel/classes/members.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { Linker } from '../../kernel/linker.js';
import { reference, candidate, type Reference } from '../../kernel/values.js';
import type { TransactionManager } from '../../space/transactions/transaction-manager.js';
import { type ElementParser, type Namespace, perUnit } from '../namespace.js';
import { TRANSACTION_MANAGER, warnOfMilliseconds } from '../os-core/transaction-manager.js';
import type { ParserContext } from '../parser-context.js';
import { reachable } from '../switches.js';
import { Propagation, transactionalMethods, transactionalTypes, type TransactionalOptions } from './decorators.js';
import { intercept } from './intercept.js';

const ANNOTATION_DRIVEN = 'tx:annotation-driven';
const OPTIONS = ['timeout', 'propagation', 'transactionManager'];

/** What `tx:annotation-driven` states. */
export const defaults = perUnit((): { manager?: Reference } => ({}));

const parseAnnotationDriven: ElementParser = (element, context) => {
  context.enable(ANNOTATION_DRIVEN);
  for (const { name, value, location, invalid } of element.attributes) {
    if (name !== 'transaction-manager') context.ignored(location, `${name} of <${element.tag}>`);
    else if (!invalid) {
      const manager = reference(value.trim(), location, TRANSACTION_MANAGER);
      defaults(context).manager ??= manager;
      // A wrong name is a mistake even while no method uses it.
      context.beforeLinking(() => void new Linker(context.registry, context.diagnostics).resolve(manager));
    }
  }
};

export const txNamespace: Namespace = {
  uri: NAMESPACES.tx,
  elements: { 'annotation-driven': parseAnnotationDriven },
  prepare: (context) => context.eachBean((definition, type) => applyTransactional(definition, type, context)),
};

function applyTransactional(definition: BeanDefinition, type: Class, context: ParserContext): void {
  const { location } = definition;
  const use = { decorator: 'Transactional', type, location };
  const marks = markedMethods(type);
  if (marks.length === 0) return;
  if (!context.isEnabled(ANNOTATION_DRIVEN)) {
    // Other decorators only get a warning. A method that counts on a rollback would lose what it has taken.
    const message = `${type.name} uses @Transactional, but would run without a transaction in this unit`;
    context.diagnostics.error(location, message, `Add <${ANNOTATION_DRIVEN}/>.`);
    return;
  }
  for (const { member, options } of reachable(marks, use, context)) {
    const target = `@Transactional on ${type.name}.${String(member)}`;
    const problem = problemOf(options);
    if (problem) context.diagnostics.error(location, `${target} ${problem}`);
    warnOfMilliseconds(options.timeout, { label: `the timeout of ${target}`, location }, context);
    const manager =
      options.transactionManager === undefined
        ? (defaults(context).manager ??
          candidate({ target, name: 'transactionManager', expected: TRANSACTION_MANAGER, location }))
        : reference(options.transactionManager, location, TRANSACTION_MANAGER);
    const isImplied = !transactionalMethods.of(type).some((mark) => mark.member === member);
    definition.injections.push({
      value: manager,
      apply: (bean, found) => intercept(bean, member, { manager: found as TransactionManager, options, isImplied }),
    });
  }
}

function markedMethods(type: Class): MemberMark<TransactionalOptions>[] {
  const own = transactionalMethods.of(type);
  const options = transactionalTypes.inherited(type);
  if (!options) return own;
  const fields = [...membersOf(type).fields.keys()].filter((name) => !name.startsWith('#') && hasMethod(type, name));
  const others = [...new Set([...methodNames(type), ...fields])].filter(
    (name) => !own.some(({ member }) => member === name),
  );
  return [...own, ...others.map((member) => ({ member, options }))];
}

function problemOf(options: TransactionalOptions): string | undefined {
  const { timeout, propagation = 'required' } = options;
  const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (unknown !== undefined) {
    return `has no option "${unknown}". ${didYouMean(unknown, OPTIONS) ?? `It has ${OPTIONS.join(', ')}.`}`;
  }
  if (timeout !== undefined && !(typeof timeout === 'number' && timeout > 0)) return 'needs a timeout above 0 seconds';
  if (propagation === 'nested') return 'cannot be nested, as a transaction has no savepoints. Use "requires-new".';
  const known: string[] = Object.values(Propagation).filter((one) => one !== 'nested');
  return known.includes(propagation)
    ? undefined
    : `needs one of the propagations ${known.join(', ')}, not "${propagation}"`;
}
