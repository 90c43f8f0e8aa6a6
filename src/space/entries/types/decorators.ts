import { option, type OptionsOf, readOptions, subset } from '../../../common/declaration.js';
import {
  type AnyClassDecorator,
  type Class,
  ClassMarks,
  lineage,
  MemberMarks,
  type OptionalMemberDecorator,
} from '../../../common/decorators.js';
import { SpaceUnitError } from '../../../common/errors.js';
import { OptionError } from '../../../common/options.js';
import { pathOfProperty } from '../../../query/path.js';
import type { Properties } from '../../../query/syntax.js';
import { nameClass, nameOfClass } from '../graph/classes.js';
import { propertyOf } from './property-rules.js';
import { INDEX_OPTIONS, INDEX_TYPE, type SpaceTypeOptions, TYPE_OPTIONS } from './type-options.js';

/** Changes the properties of a stored entry in place, or returns new ones. It must leave an upgraded entry as it is. */
export type UpgradeHook = (stored: Properties) => object | void;

const CLASS_OPTIONS = {
  /** The type's name in queries, on disk and in archives. By default, the class's name. */
  name: option.text(),
  /** Brings an entry that was stored before the class changed into its present form. */
  upgrade: option.any<UpgradeHook>(),
  ...subset(TYPE_OPTIONS, 'fifo', 'persist', 'indexes'),
  /** Java's name for `fifo`. */
  fifoSupport: TYPE_OPTIONS.fifo,
};
const ID_OPTIONS = { autoGenerate: TYPE_OPTIONS.autoGenerateId };
const PATH_OPTIONS = {
  /** A path inside the property, such as `city` or `[*]`. */
  path: option.text({ mayBeEmpty: true }),
};
const SPACE_INDEX_OPTIONS = {
  ...PATH_OPTIONS,
  unique: INDEX_OPTIONS.unique,
  /** As in Java. Only `NONE` makes a difference. */
  type: INDEX_TYPE,
};

type SpaceClassOptions = OptionsOf<typeof CLASS_OPTIONS> & Pick<SpaceTypeOptions, 'fifo' | 'persist' | 'indexes'>;
type SpaceIndexOptions = OptionsOf<typeof SPACE_INDEX_OPTIONS>;

const classes = new ClassMarks<SpaceClassOptions>();
const ids = new MemberMarks<OptionsOf<typeof ID_OPTIONS>>();
const routings = new MemberMarks<object>();
const indexes = new MemberMarks<SpaceIndexOptions>();
const versions = new MemberMarks<object>();
const groupings = new MemberMarks<OptionsOf<typeof PATH_OPTIONS>>();

export function SpaceClass(target: Class, context?: ClassDecoratorContext): void;
export function SpaceClass(options?: SpaceClassOptions): AnyClassDecorator;
export function SpaceClass(first: Class | SpaceClassOptions = {}): AnyClassDecorator | void {
  if (typeof first === 'function') return SpaceClass({})(first);
  readOptions(CLASS_OPTIONS, first);
  if (first.upgrade !== undefined && typeof first.upgrade !== 'function')
    throw new OptionError('upgrade', 'must be a function');
  return (target) => {
    classes.decorator(first)(target);
    nameClass(target, first.name ?? target.name);
  };
}

export const SpaceId: OptionalMemberDecorator<OptionsOf<typeof ID_OPTIONS>> = ids.optionalDecorator({});
export const SpaceRouting: OptionalMemberDecorator<never> = routings.optionalDecorator({});
export const SpaceIndex: OptionalMemberDecorator<SpaceIndexOptions> = indexes.optionalDecorator({});
export const SpaceVersion: OptionalMemberDecorator<never> = versions.optionalDecorator({});
export const SpaceFifoGroupingProperty: OptionalMemberDecorator<OptionsOf<typeof PATH_OPTIONS>> =
  groupings.optionalDecorator({});

export function isSpaceClass(type: Class): boolean {
  return classes.own(type) !== undefined;
}

/** Those of its ancestors come first. */
export function upgradeHooksOf(type: Class): UpgradeHook[] {
  return lineage(type).flatMap((ancestor) => classes.own(ancestor)?.upgrade ?? []);
}

export function routingPropertyOfClass(type: Class): string | symbol | undefined {
  return routings.of(type)[0]?.member;
}

/** What the decorators of a class and of its ancestors declare. */
export function typeOptionsOf(type: Class): SpaceTypeOptions {
  const typeName = nameOfClass(type);
  const only = <Options>(decorator: string, marks: MemberMarks<Options>) => {
    const all = marks.of(type).map(({ member, options }) => ({ name: propertyOf(type, member), options }));
    if (all.length <= 1) return all[0];
    throw new SpaceUnitError(`${typeName} has @${decorator} on ${all.map(({ name }) => name).join(' and ')}: keep one`);
  };
  const id = ids.of(type);
  const grouping = only('SpaceFifoGroupingProperty', groupings);
  for (const mark of id) readOptions(ID_OPTIONS, mark.options);
  for (const mark of indexes.of(type)) readOptions(SPACE_INDEX_OPTIONS, mark.options);
  if (grouping) readOptions(PATH_OPTIONS, grouping.options);
  for (const mark of [...routings.of(type), ...versions.of(type)]) readOptions({}, mark.options);
  const options = classes.inherited(type);
  return {
    typeName,
    idProperty: id.length > 0 ? id.map(({ member }) => propertyOf(type, member)) : undefined,
    autoGenerateId: id.some(({ options }) => options.autoGenerate),
    routingProperty: only('SpaceRouting', routings)?.name,
    versionProperty: only('SpaceVersion', versions)?.name,
    fifo: options?.fifo ?? options?.fifoSupport,
    persist: options?.persist,
    fifoGroupingProperty: grouping && pathInside(grouping.name, grouping.options.path),
    indexes: [
      ...(options?.indexes ?? []),
      ...indexes
        .of(type)
        .filter(({ options }) => options.type !== 'NONE')
        .map(({ member, options }) => ({
          paths: [pathInside(propertyOf(type, member), options.path)],
          unique: options.unique,
        })),
    ],
  };
}

function pathInside(property: string, path = ''): string {
  return pathOfProperty(property).text + (path === '' || path.startsWith('[') ? path : `.${path}`);
}
