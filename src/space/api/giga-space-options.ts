import { option, type OptionsOf } from '../../common/declaration.js';
import { TransactionManager } from '../transactions/transaction-manager.js';
import { CALL_DEFAULT_OPTIONS } from './call-options.js';
import { Space } from './space.js';

export const GIGA_SPACE_OPTIONS = {
  /** The embedded space or the proxy. */
  space: option.instance(Space, 'a space').required(),
  /** Reaches every partition of an embedded space, and not only its own. On a proxy it always reaches all. */
  clustered: option.flag().default(false),
  /** The manager whose transactions its calls join. Without one, every call commits by itself. */
  transactionManager: option.instance(TransactionManager, 'a transaction manager'),
  ...CALL_DEFAULT_OPTIONS,
};

export interface GigaSpaceOptions extends OptionsOf<typeof GIGA_SPACE_OPTIONS & typeof CALL_DEFAULT_OPTIONS> {}
