import { MemberMarks, type Class } from '../../common/decorators.js';
import { OptionError } from '../../common/options.js';
import { typeOptionsOf } from '../../space/entries/types/decorators.js';

/** An instance or `SpaceDocument` whose set properties must match, an `SQLQuery`, a class, or a type name. */
export type Template = object | string;

/** Gives the template for the next batch, by either method. One marked `@DynamicEventTemplate` serves too. */
export interface DynamicEventTemplateProvider {
  getDynamicEventTemplate?(): Template | Promise<Template>;
  getDynamicTemplate?(): Template | Promise<Template>;
}

/** Gives the template at each start. */
export interface EventTemplateProvider {
  getTemplate(): Template | null | Promise<Template | null>;
}

export interface TemplateSource {
  readonly dynamic: boolean;
  /** The next answer. */
  readonly get: () => unknown;
  /** The same, except that `get` gives it again: a provider may be a cursor, which no look must move on. */
  readonly peek?: () => unknown;
}

export const staticTemplates = new MemberMarks<undefined>();
export const dynamicTemplates = new MemberMarks<undefined>();

interface TemplateOptions {
  readonly template?: Template | null;
  readonly dynamicTemplate?: object;
}

type Members = Record<string | symbol, unknown>;

/** The container's one template. Without a template option, `owner` (a listener) is asked for it. */
export function templateSource(options: TemplateOptions, owner?: unknown): TemplateSource {
  const { dynamic, get } = providerOf(options, owner);
  if (!dynamic) return { dynamic, get };
  let seen: Promise<unknown> | undefined;
  return {
    dynamic,
    get() {
      const answer = seen?.then((template) => template ?? get(), get) ?? get();
      seen = undefined;
      return answer;
    },
    peek: () => (seen ??= Promise.resolve().then(get)),
  };
}

function providerOf({ template, dynamicTemplate }: TemplateOptions, owner: unknown): TemplateSource {
  if (template != null && dynamicTemplate != null) {
    throw new OptionError('template', 'cannot be combined with a dynamic template: give one of the two');
  }
  if (typeof dynamicTemplate === 'function') return { dynamic: true, get: dynamicTemplate as () => unknown };
  if (dynamicTemplate != null) {
    const provided = providedBy(dynamicTemplate);
    if (provided?.dynamic) return provided;
    throw new OptionError(
      'dynamicTemplate',
      'must have a method getDynamicEventTemplate() or getDynamicTemplate(), or one marked @DynamicEventTemplate',
    );
  }
  const source =
    template == null ? providedBy(owner) : (providedBy(template) ?? { dynamic: false, get: () => template });
  if (source) return source;
  if (template === null) return { dynamic: false, get: () => Object };
  throw new OptionError(
    'template',
    'is required: give a template, an SQL query or a dynamic template, or mark a method @EventTemplate or @DynamicEventTemplate',
  );
}

function providedBy(owner: unknown): TemplateSource | undefined {
  if (typeof owner !== 'object' || owner === null) return undefined;
  const members = owner as Members;
  const fixed = markedMembers(staticTemplates, owner);
  const marked = [...fixed, ...markedMembers(dynamicTemplates, owner)];
  if (marked.length > 1) {
    const names = marked.map(String).join(' and ');
    throw new OptionError('template', `must come from one member, but ${owner.constructor.name} marks ${names}`);
  }
  const member =
    marked[0] ?? ['getDynamicEventTemplate', 'getDynamicTemplate'].find((name) => typeof members[name] === 'function');
  if (member === undefined) {
    if (typeof members.getTemplate !== 'function') return undefined;
    return { dynamic: false, get: () => templateOf(owner as EventTemplateProvider) };
  }
  return {
    dynamic: fixed.length === 0,
    get: () => (typeof members[member] === 'function' ? (members[member] as () => unknown)() : members[member]),
  };
}

/** An entry may have a property `template` and a getter for it, and is then no provider but a template itself. */
async function templateOf(owner: EventTemplateProvider): Promise<unknown> {
  const answer = await owner.getTemplate();
  const isEntry = typeOptionsOf(owner.constructor as Class).idProperty !== undefined;
  return isEntry || (!(answer instanceof Object) && ('template' in owner || 'setTemplate' in owner)) ? owner : answer;
}

export function markedMembers(marks: MemberMarks<undefined>, owner: object): (string | symbol)[] {
  return typeof owner.constructor === 'function'
    ? marks.of(owner.constructor as Class).map(({ member }) => member)
    : [];
}
