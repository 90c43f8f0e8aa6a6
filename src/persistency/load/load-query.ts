import { type AnyMemberDecorator, type Class, MemberMarks } from '../../common/decorators.js';
import { SpaceUnitError } from '../../common/errors.js';
import { typeNameOf } from '../../space/entries/graph/classes.js';

interface SpaceInitialLoadQueryOptions {
  /** The type whose rows it selects. By default, the class that has the method. */
  readonly type?: Class | string;
}

/** What a marked method is given. */
interface LoadingInstance {
  /** Counted from 1. */
  readonly instanceId: number;
  readonly numberOfInstances: number;
}

export const loadQueries = new MemberMarks<SpaceInitialLoadQueryOptions>();

/** Marks a method that returns the where clause of a type's initial load. */
export const SpaceInitialLoadQuery: AnyMemberDecorator &
  ((options?: SpaceInitialLoadQueryOptions) => AnyMemberDecorator) = loadQueries.optionalDecorator({});

/** Asks the providers, and the type's own class, whose constructor does not run. */
export function clauseFor(
  type: Class | string,
  providers: readonly object[],
  place: LoadingInstance,
): string | undefined {
  const isOwn = typeof type === 'function' && !providers.some((provider) => provider.constructor === type);
  const own = isOwn ? [Object.create(type.prototype as object) as object] : [];
  const found = [...providers, ...own].flatMap((provider) => {
    const owner = provider.constructor as Class;
    const marks = loadQueries.of(owner).filter(({ options }) => typeNameOf(options.type ?? owner) === typeNameOf(type));
    return marks.map(({ member }) => ({ provider, member, label: `${owner.name}.${String(member)}` }));
  });
  if (found.length > 1) {
    const labels = found.map(({ label }) => label).join(' and ');
    throw new SpaceUnitError(`${typeNameOf(type)} has @SpaceInitialLoadQuery on ${labels}: keep one`);
  }
  if (!found[0]) return undefined;
  const { provider, member, label } = found[0];
  const clause: unknown = Reflect.apply(Reflect.get(provider, member) as () => unknown, provider, [place]);
  if (typeof clause === 'string') return clause.trim() || undefined;
  throw new SpaceUnitError(`${label} has @SpaceInitialLoadQuery, so it must return text, not ${typeof clause}`);
}
