import { option } from '../../common/declaration.js';
import { kindOf } from '../../kernel/kinds.js';
import { Space } from '../../space/api/space.js';
import { TRANSACTION_MANAGER_OPTIONS, TransactionManager } from '../../space/transactions/transaction-manager.js';
import type { BuiltInOptions, GivenOption } from '../built-in-options.js';
import { builtIn, ignored } from '../built-in.js';
import type { ParserContext } from '../parser-context.js';

export const TRANSACTION_MANAGER = kindOf(TransactionManager, 'a transaction manager');

const NO_NETWORK = 'a transaction ends without waiting for another process';

/** GigaSpaces renews a lease only up to the timeout, so all that renewal changes is how soon a dead process lets go. */
const NO_RENEWAL = 'a transaction lasts until its timeout, on a grid even if its process is dead';

export const transactionManager = builtIn({
  classNames: [
    'org.openspaces.core.transaction.manager.DistributedJiniTransactionManager',
    'org.openspaces.core.transaction.manager.LocalJiniTransactionManager',
  ],
  type: TransactionManager,
  // A manager serves every space, so the reference is only checked.
  options: { ...TRANSACTION_MANAGER_OPTIONS, space: option.instance(Space, 'a space') },
  unimplemented: {
    clustered: ignored('a transaction is atomic within one partition'),
    commitTimeout: ignored(NO_NETWORK),
    rollbackTimeout: ignored(NO_NETWORK),
    leaseRenewalConfig: ignored(NO_RENEWAL),
  },
  children: { renew: ({ location, tag }, { context }) => context.ignored(location, `<${tag}>`, NO_RENEWAL) },
  checkWiring: (options) => checkTimeoutUnit(options, 'defaultTimeout'),
  create: ({ defaultTimeout }: { defaultTimeout?: number }) => new TransactionManager({ defaultTimeout }),
});

export function checkTimeoutUnit(options: BuiltInOptions, name: string): void {
  const given = options.given(name);
  if (given) warnOfMilliseconds(options.constants()[name], given, options.context);
}

/** Transaction timeouts are the only times in seconds, and real files often get that wrong. */
export function warnOfMilliseconds(
  seconds: unknown,
  { label, location }: Omit<GivenOption, 'value'>,
  { diagnostics }: ParserContext,
): void {
  if (typeof seconds !== 'number' || seconds < 1000 || seconds === Infinity) return;
  // Whole minutes up to a day are a deliberate choice, unless they are also round thousands.
  if (seconds % 60 === 0 && seconds % 1000 !== 0 && seconds <= 86_400) return;
  diagnostics.warning(
    location,
    `${label} is in seconds, so ${seconds} is ${Math.round(seconds / 60)} minutes`,
    `If milliseconds were meant, write ${seconds / 1000}.`,
  );
}
