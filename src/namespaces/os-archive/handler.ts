import type { DatabaseArchiveOperationHandler } from '../../archive/handlers/database-handler.js';
import type { Lifecycle } from '../../kernel/definition.js';
import type { OptionSpec } from '../built-in.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { knownValue } from '../static-values.js';
import { GIGA_SPACE } from '../os-core/giga-space.js';

export const HANDLER_OPTIONS: Readonly<Record<string, OptionSpec>> = { gigaSpace: { type: GIGA_SPACE } };

export const HANDLER_LIFECYCLE: Lifecycle<DatabaseArchiveOperationHandler> = { destroy: (bean) => bean.destroy() };

/** The options of a handler, unless one of them comes from a bean and so cannot be judged yet. */
export function knownOptions(options: BuiltInOptions, except: readonly string[] = []): object | undefined {
  const entries = Object.keys(options.builtIn.options)
    .filter((option) => options.given(option) && option !== 'gigaSpace' && !except.includes(option))
    .map((option) => [option, knownValue(options.given(option)?.value)] as const);
  return entries.every(([, value]) => value !== undefined) ? Object.fromEntries(entries) : undefined;
}
