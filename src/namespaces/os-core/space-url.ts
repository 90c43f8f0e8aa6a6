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

/** Turns `/./name?key=value` into options. Gives false for a URL that it has refused. */
export function readSpaceUrl(options: BuiltInOptions): boolean {
  const { context } = options;
  const { location } = options.given('url') ?? options;
  const url = String(options.constants().url).trim();
  const [, name, query] = /^\/\.\/([^/?]+)(?:\?(.*))?$/.exec(url) ?? [];
  if (name === undefined) {
    const [scheme] = /^\w+:/.exec(url) ?? [];
    const suggestion = 'A space in this process has a URL such as /./name.';
    if (scheme) context.unsupported(location, `a remote space (${scheme} URL)`, suggestion);
    else context.diagnostics.error(location, 'url is not the URL of a space', suggestion);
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
