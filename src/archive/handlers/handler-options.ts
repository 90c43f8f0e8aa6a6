import { option, type OptionsOf } from '../../common/declaration.js';
import { GigaSpace } from '../../space/api/giga-space.js';

/** What every handler of a database takes. */
export const HANDLER_OPTIONS = {
  /** The GigaSpace whose types name the id property of entries that reach the handler without a container. */
  gigaSpace: option.instance(GigaSpace),
  logger: option.logger(),
};

export type DatabaseHandlerOptions = OptionsOf<typeof HANDLER_OPTIONS>;
