import { MemberMarks, type Class } from '../../common/decorators.js';
import { OptionError } from '../../common/options.js';

/** An instance or `SpaceDocument` whose set properties must match, an `SQLQuery`, a class, or a type name. */
export type Template = object | string;

/** Gives the template for the next batch, by either method. One marked `@DynamicEventTemplate` serves too. */
export interface DynamicEventTemplateProvider {
  getDynamicEventTemplate?(): Template | Promise<Template>;
  getDynamicTemplate?(): Template | Promise<Template>;
}

export interface TemplateSource {
  readonly dynamic: boolean;
  readonly get: () => unknown;
}

export const staticTemplates = new MemberMarks<undefined>();
export const dynamicTemplates = new MemberMarks<undefined>();

type Members = Record<string | symbol, unknown>;

/** The container's one template. Without a template option, `owner` (a listener) is asked for it. */
export function templateSource(
  { template, dynamicTemplate }: { template?: Template; dynamicTemplate?: object },
  owner?: unknown,
): TemplateSource {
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
  if (member === undefined) return undefined;
  return {
    dynamic: fixed.length === 0,
    get: () => (typeof members[member] === 'function' ? (members[member] as () => unknown)() : members[member]),
  };
}

export function markedMembers(marks: MemberMarks<undefined>, owner: object): (string | symbol)[] {
  return typeof owner.constructor === 'function'
    ? marks.of(owner.constructor as Class).map(({ member }) => member)
    : [];
}
