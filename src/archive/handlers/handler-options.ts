import type { Logger } from '../../common/logger.js';
import { checkOptionNames } from '../../common/options.js';
import { GigaSpace } from '../../space/api/giga-space.js';

export interface DatabaseHandlerOptions {
  /** Names the id property of entries that reach the handler without a container. */
  gigaSpace?: GigaSpace;
  logger?: Logger;
}

/** `ownOptions` names those that a handler adds. */
export function handlerOptions(options: DatabaseHandlerOptions, ownOptions: readonly string[]): DatabaseHandlerOptions {
  return checkOptionNames(options, [...ownOptions, 'gigaSpace', 'logger']);
}
