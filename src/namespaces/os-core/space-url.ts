import { constant } from '../../kernel/values.js';
import type { BuiltInOptions } from '../built-in-options.js';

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

const LONE_MEMBER = /^(total_members=1(,0)?|id=1|create=.*)$/;

const EMBEDDED = /^\/\.\/([^/?]+)(?:\?(.*))?$/;
/** The hosts and the container in it say where a JVM would look. */
const REMOTE = /^jini:\/\/?[^/?]+\/[^/?]+\/([^/?]+)(?:\?(.*))?$/;

export function isRemoteUrl(url: unknown): boolean {
  return typeof url === 'string' && REMOTE.test(url.trim());
}

/** Turns `/./name?key=value`, or a jini: URL, into options. Gives false for a URL that it has refused. */
export function readSpaceUrl(options: BuiltInOptions): boolean {
  const { context } = options;
  const { location } = options.given('url') ?? options;
  const url = String(options.constants().url).trim();
  const [, name, query] = EMBEDDED.exec(url) ?? REMOTE.exec(url) ?? [];
  if (name === undefined) {
    const suggestion = 'Write /./name for a space of this unit, or jini://*/*/name for one on the grid.';
    context.diagnostics.error(location, 'url is not the URL of a space', suggestion);
    return false;
  }
  options.set('name', constant(name, location), 'url');
  for (const [key, value] of new URLSearchParams(query)) {
    const option = PARAMETERS.get(key);
    if (option) options.readAttribute(option, { namespace: '', name: `the URL parameter ${key}`, value, location });
    else if (!LONE_MEMBER.test(`${key}=${value}`)) context.unsupported(location, `the URL parameter ${key}`);
  }
  return true;
}
