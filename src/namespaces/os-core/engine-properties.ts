import { constant, knownValue } from '../../kernel/values.js';
import type { BuiltInOptions } from '../built-in-options.js';

/** Keys that only tune the original engine. Any other may change what a space does. */
const TUNING = [
  /^space-config\.(lease_manager|proxy|QueryProcessor)\./,
  /^space-config\.engine\.(memory_usage\.|(min|max)_threads$)/,
  /^space-config\.serialization-type$/,
  /^cluster-config\.groups\.group\.repl-policy\./,
  /^gs\.space\.url\.arg\.(groups|locators|timeout)$/,
  /^com\.gs\.(transport_protocol|jini_lus|multicast)\./,
];

const ALL_IN_CACHE = 'space-config.engine.cache_policy=1';
const USAGE = 'space-config.external-data-source.usage';

/** Judges the `properties` of a space key by key. */
export function checkEngineProperties(options: BuiltInOptions): void {
  const { context } = options;
  const { value, location = options.location } = options.given('properties') ?? {};
  if (!value) return;
  if (value.form !== 'composite' || knownValue(value) === undefined) {
    const suggestion = 'Write them in place, as <props>, so that each can be checked.';
    return context.unsupported(location, 'taking the properties of a space from a bean', suggestion);
  }
  for (const entry of value.parts) {
    const [key, text] = knownValue(entry) as [string, string];
    if (key === USAGE) options.set('usage', constant(text, entry.location), key);
    else if (TUNING.some((pattern) => pattern.test(key))) context.ignored(entry.location, `the property ${key}`);
    else if (`${key}=${text}` !== ALL_IN_CACHE) context.unsupported(entry.location, `the property ${key}`);
  }
}
