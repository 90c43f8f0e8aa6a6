import {
  type AnyClassDecorator,
  type Class,
  ClassMarks,
  MemberMarks,
  type OptionalMemberDecorator,
} from '../../../common/decorators.js';
import { SpaceUnitError } from '../../../common/errors.js';
import { checkOptionNames } from '../../../common/options.js';
import { pathOfProperty } from '../../../query/path.js';
import { nameClass, nameOfClass } from '../graph/classes.js';
import type { FifoSupport, IndexOptions, SpaceTypeOptions } from './type-options.js';

interface SpaceClassOptions {
  /** The type's name in queries, on disk and in archives. By default, the class's name. */
  readonly name?: string;
  readonly fifo?: FifoSupport;
  /** False makes the type transient: its changes are not written behind. */
  readonly persist?: boolean;
  /** Indexes beside those of `@SpaceIndex`, such as compound ones. */
  readonly indexes?: readonly IndexOptions[];
}

interface SpaceIndexOptions {
  /** A path inside the property, such as `city` or `[*]`. */
  readonly path?: string;
  readonly unique?: boolean;
}

const classes = new ClassMarks<SpaceClassOptions>();
const ids = new MemberMarks<{ readonly autoGenerate?: boolean }>();
const routings = new MemberMarks<object>();
const indexes = new MemberMarks<SpaceIndexOptions>();
const versions = new MemberMarks<object>();
const groupings = new MemberMarks<{ readonly path?: string }>();

export function SpaceClass(target: Class, context?: ClassDecoratorContext): void;
export function SpaceClass(options?: SpaceClassOptions): AnyClassDecorator;
export function SpaceClass(first: Class | SpaceClassOptions = {}): AnyClassDecorator | void {
  if (typeof first === 'function') return SpaceClass({})(first);
  checkOptionNames(first, ['name', 'fifo', 'persist', 'indexes']);
  return (target) => {
    classes.decorator(first)(target);
    nameClass(target, first.name ?? target.name);
  };
}

export const SpaceId: OptionalMemberDecorator<{ readonly autoGenerate?: boolean }> = ids.optionalDecorator({});
export const SpaceRouting: OptionalMemberDecorator<never> = routings.optionalDecorator({});
export const SpaceIndex: OptionalMemberDecorator<SpaceIndexOptions> = indexes.optionalDecorator({});
export const SpaceVersion: OptionalMemberDecorator<never> = versions.optionalDecorator({});
export const SpaceFifoGroupingProperty: OptionalMemberDecorator<{ readonly path?: string }> =
  groupings.optionalDecorator({});

export function routingPropertyOfClass(type: Class): string | symbol | undefined {
  return routings.of(type)[0]?.member;
}

/** What the decorators of a class and of its ancestors declare. */
export function typeOptionsOf(type: Class): SpaceTypeOptions {
  const typeName = nameOfClass(type);
  const only = <Options>(decorator: string, marks: MemberMarks<Options>) => {
    const all = marks.of(type).map(({ member, options }) => ({ name: String(member), options }));
    if (all.length <= 1) return all[0];
    throw new SpaceUnitError(`${typeName} has @${decorator} on ${all.map(({ name }) => name).join(' and ')}: keep one`);
  };
  const id = ids.of(type);
  const grouping = only('SpaceFifoGroupingProperty', groupings);
  for (const mark of id) checkOptionNames(mark.options, ['autoGenerate']);
  for (const mark of indexes.of(type)) checkOptionNames(mark.options, ['path', 'unique']);
  if (grouping) checkOptionNames(grouping.options, ['path']);
  const options = classes.inherited(type);
  return {
    typeName,
    idProperty: id.length > 0 ? id.map(({ member }) => String(member)) : undefined,
    autoGenerateId: id.some(({ options }) => options.autoGenerate),
    routingProperty: only('SpaceRouting', routings)?.name,
    versionProperty: only('SpaceVersion', versions)?.name,
    fifo: options?.fifo,
    persist: options?.persist,
    fifoGroupingProperty: grouping && pathInside(grouping.name, grouping.options.path),
    indexes: [
      ...(options?.indexes ?? []),
      ...indexes.of(type).map(({ member, options }) => ({
        paths: [pathInside(String(member), options.path)],
        unique: options.unique,
      })),
    ],
  };
}

function pathInside(property: string, path = ''): string {
  return pathOfProperty(property).text + (path === '' || path.startsWith('[') ? path : `.${path}`);
}
