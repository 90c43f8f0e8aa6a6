import { OptionError } from '../../common/options.js';
import { constant } from '../../kernel/values.js';
import { type ClusterMember, MEMBER_PARAMETERS, memberOf } from '../../space/api/cluster-member.js';
import { parseSpaceUrl } from '../../space/api/space-url.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { perUnit } from '../namespace.js';

/** The parameters that stand for an option of the space. */
const PARAMETERS = new Map([
  ['groups', 'lookupGroups'],
  ['locators', 'lookupLocators'],
  ['timeout', 'lookupTimeout'],
  ['cluster_schema', 'clusterSchema'],
  ['versioned', 'versioned'],
  ['schema', 'schema'],
  ['mirror', 'mirror'],
  ['fifo', 'fifo'],
]);

const members = new WeakMap<BuiltInOptions, ClusterMember>();
const membersByName = perUnit(() => new Map<string, ClusterMember[]>());

export function isRemoteUrl(url: unknown): boolean {
  return typeof url === 'string' && parseSpaceUrl(url)?.isRemote === true;
}

/** Turns `/./name?key=value`, or a jini: URL, into options. Gives false for a URL that it has refused. */
export function readSpaceUrl(options: BuiltInOptions): boolean {
  const { context } = options;
  const { location } = options.given('url') ?? options;
  const url = parseSpaceUrl(String(options.constants().url));
  if (!url) {
    const suggestion = 'Write /./name for a space of this unit, or jini://*/*/name for one on the grid.';
    context.diagnostics.error(location, 'url is not the URL of a space', suggestion);
    return false;
  }
  const { name, isRemote, parameters } = url;
  options.set('name', constant(name, location), 'url');
  const member = isRemote ? undefined : memberOf(parameters);
  if (member) placeMember(member, options);
  for (const [key, value] of parameters) {
    if (key === 'create' || (member && key === 'cluster_schema')) continue;
    const option = PARAMETERS.get(key);
    if (option) options.readAttribute(option, { namespace: '', name: `the URL parameter ${key}`, value, location });
    else if (!MEMBER_PARAMETERS.includes(key)) context.unsupported(location, `the URL parameter ${key}`);
    else if (isRemote) context.ignored(location, `the URL parameter ${key}`, 'a proxy reaches every partition');
  }
  return true;
}

function placeMember(member: ClusterMember, options: BuiltInOptions): void {
  const { numberOfInstances, instanceId } = options.context.settings.clusterInfo;
  if (numberOfInstances > 1 && (member.partitions !== numberOfInstances || member.instance !== instanceId)) {
    throw new OptionError(
      'url',
      `makes the space member ${member.instance} of ${member.partitions} in instance ${instanceId} of ` +
        `${numberOfInstances}. Leave total_members and id out, as the SLA or --partitions places the space.`,
    );
  }
  members.set(options, member);
  options.set('member', constant(member, options.location));
}

/** Notes a space, and says whether those of its name before it are all other members of its cluster. */
export function joinsCluster(options: BuiltInOptions, name: string): boolean {
  const member = members.get(options);
  if (!member) return false;
  const earlier = membersByName(options.context).get(name) ?? [];
  membersByName(options.context).set(name, [...earlier, member]);
  const isFellow = (other: ClusterMember): boolean =>
    other.partitions === member.partitions &&
    (other.instance !== member.instance || other.backupId !== member.backupId);
  return earlier.length > 0 && earlier.every(isFellow);
}
