import type { SourceLocation } from '../../common/diagnostic.js';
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

interface Property {
  readonly key: string;
  readonly value: string;
  readonly location: SourceLocation;
}

type PropertyRule = (property: Property, options: BuiltInOptions) => void;
type PropertyRules = Readonly<Record<string, PropertyRule>>;

const sets =
  (option: string): PropertyRule =>
  ({ key, value, location }, options) =>
    options.readAttribute(option, { namespace: '', name: key, value, location });

/** The `neutral` value asks for what happens anyway. */
const hasNoEffect =
  (reason: string, neutral?: string): PropertyRule =>
  ({ key, value, location }, { context }) => {
    if (value.toLowerCase() !== neutral) context.ignored(location, `the property ${key}`, reason);
  };

const mustBe =
  (neutral: string, suggestion?: string): PropertyRule =>
  ({ key, value, location }, { context }) => {
    if (value.toLowerCase() !== neutral) context.unsupported(location, `the property ${key}`, suggestion);
  };

/** For what an attribute may say as well, and then decides. */
const unlessGiven =
  (option: string): PropertyRule =>
  (property, options) => {
    const given = options.given(option);
    if (!given) return sets(option)(property, options);
    hasNoEffect(`${given.label} decides`, String(options.known(option)).toLowerCase())(property, options);
  };

const namesMirror: PropertyRule = ({ key, value, location }, options) => {
  const [, name] = /^(?:jini:\/\/?[^/?]+\/[^/?]+|\/\.)\/([^/?]+)(?:\?.*)?$/.exec(value) ?? [];
  if (name) return options.set('mirrorName', constant(name, location), key);
  options.context.diagnostics.error(location, `${key} is not the URL of a mirror`, 'Write jini://*/*/mirror-service.');
};

const SOURCE = 'space-config.external-data-source';
const TO_MIRROR = 'cluster-config.mirror-service';
const OF_MIRROR = 'space-config.mirror-service';

const WHOLE_ENTRIES = hasNoEffect('an update always comes with the whole entry', 'false');
const REDO_LOG = hasNoEffect("waiting changes count against the space's capacity, and none is dropped");
const ANY_LAYOUT = hasNoEffect('a mirror serves however many partitions and backups its space has');

const COMMON: PropertyRules = {
  'space-config.engine.cache_policy': mustBe('1', 'A space keeps every entry, which is the policy 1.'),
  [`${SOURCE}.data-class`]: hasNoEffect("an entry comes as an instance of its type's class, or else as a document"),
  [`${SOURCE}.supports-inheritance`]: hasNoEffect('a data source is never asked for a type', 'true'),
  [`${SOURCE}.supports-partial-update`]: WHOLE_ENTRIES,
  [`${SOURCE}.supports-remove-by-id`]: hasNoEffect('a removal always comes with the whole entry', 'false'),
};

export const SPACE_PROPERTIES: PropertyRules = {
  ...COMMON,
  [`${SOURCE}.usage`]: sets('usage'),
  'cluster-config.cache-loader.external-data-source': hasNoEffect('a space uses the data source that it has', 'true'),
  'cluster-config.cache-loader.central-data-source': hasNoEffect(
    'only the primary of a partition loads and writes behind, so its backups need the same database',
    'true',
  ),
  [`${TO_MIRROR}.enabled`]: unlessGiven('mirror'),
  [`${TO_MIRROR}.url`]: namesMirror,
  [`${TO_MIRROR}.bulk-size`]: unlessGiven('batchSize'),
  [`${TO_MIRROR}.interval-millis`]: unlessGiven('lingerTime'),
  [`${TO_MIRROR}.interval-opers`]: hasNoEffect('changes are sent at once, or after interval-millis or bulk-size'),
  [`${TO_MIRROR}.supports-partial-update`]: WHOLE_ENTRIES,
  [`${TO_MIRROR}.change-support`]: hasNoEffect('a change comes as an update with the whole entry', 'none'),
  [`${TO_MIRROR}.redo-log-capacity`]: REDO_LOG,
  [`${TO_MIRROR}.on-redo-log-capacity-exceeded`]: REDO_LOG,
};

export const MIRROR_PROPERTIES: PropertyRules = {
  ...COMMON,
  [`${SOURCE}.usage`]: mustBe('read-write', 'A mirror always writes.'),
  [`${OF_MIRROR}.cluster.name`]: unlessGiven('sourceSpace'),
  [`${OF_MIRROR}.cluster.partitions`]: ANY_LAYOUT,
  [`${OF_MIRROR}.cluster.backups-per-partition`]: ANY_LAYOUT,
  [`${OF_MIRROR}.operation-grouping`]: unlessGiven('operationGrouping'),
};

/** The keys that GigaSpaces passes from a unit's deployment to the spaces that it starts. */
const FOR_SPACES = /^(space-config|cluster-config|gs\.space\.url\.arg|com\.gs\.security)\./;

/** Judges the `properties` of a space key by key. Unless it is only a proxy, those of the deployment win over them. */
export function checkEngineProperties(options: BuiltInOptions, rules = COMMON, isProxy = false): void {
  const { context } = options;
  const all = [...statedProperties(options), ...(isProxy ? [] : deployedProperties(options, rules))];
  for (const property of new Map(all.map((one) => [one.key, one])).values()) {
    const { key, location } = property;
    if (Object.hasOwn(rules, key)) rules[key]!(property, options);
    else if (TUNING.some((pattern) => pattern.test(key))) context.ignored(location, `the property ${key}`);
    else context.unsupported(location, `the property ${key}`);
  }
}

function statedProperties(options: BuiltInOptions): Property[] {
  const { value, location = options.location } = options.given('properties') ?? {};
  if (!value) return [];
  if (value.form !== 'composite' || knownValue(value) === undefined) {
    const suggestion = 'Write them in place, as <props>, so that each can be checked.';
    options.context.unsupported(location, 'taking the properties of a space from a bean', suggestion);
    return [];
  }
  return value.parts.map((entry) => {
    const [key, text] = knownValue(entry) as [string, unknown];
    return { key, value: String(text).trim(), location: entry.location };
  });
}

/** One deployment may hold a space and its mirror, so each passes over the keys of the other. */
function deployedProperties({ context: { configuration } }: BuiltInOptions, rules: PropertyRules): Property[] {
  return [...configuration.deploymentProperties].flatMap(([key, { value: text, location }]) => {
    const isForOther = !(key in rules) && (key in SPACE_PROPERTIES || key in MIRROR_PROPERTIES);
    const value = FOR_SPACES.test(key) && !isForOther ? configuration.resolvePlaceholders(text, location) : undefined;
    return value === undefined ? [] : [{ key, value: value.trim(), location }];
  });
}
