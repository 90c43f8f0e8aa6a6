import { membersOf } from '../../kernel/classes/members.js';
import { propertyTypeNamed } from '../../space/entries/types/type-options.js';
import { EmbeddedSpace } from '../../space/api/embedded-space.js';
import { GigaSpace } from '../../space/api/giga-space.js';
import type { Space } from '../../space/api/space.js';
import type { SpaceType } from '../../space/entries/types/space-type.js';
import type { ProcessingUnit } from '../processing-unit.js';
import { type Candidate, chooseSpace } from './choose-space.js';

/** The way into all partitions of the space that `chooseSpace` picks for a type. */
export function targetOf(units: readonly ProcessingUnit[], typeName: string): GigaSpace {
  const candidates = units.flatMap((unit) =>
    spacesOf(unit).map((bean) => ({ ...candidateOf(bean, typeName), unit, bean })),
  );
  const { unit, bean } = chooseSpace(candidates, typeName, units[0]!.settings.logger);
  declareFields(bean.types.of(typeName));
  return wayInto(bean, unit);
}

export function candidateOf(space: Space, typeName: string): Candidate {
  return {
    space: space.name,
    isOwn: space instanceof EmbeddedSpace,
    declaresType: space.types.find(typeName)?.declaredId !== undefined,
    typeNames: [...space.types.all()].map(({ name }) => name),
  };
}

export function wayInto(space: Space, unit: ProcessingUnit): GigaSpace {
  return (unit.all(GigaSpace).find((one) => one.space === space) ?? new GigaSpace({ space })).getClustered();
}

/** The fields of a class say what its CSV columns hold, as `fixed-property` does. */
export function declareFields({ class: entryClass, propertyTypes }: SpaceType): void {
  for (const [name, declared] of entryClass ? membersOf(entryClass).fields : []) {
    const type = declared && propertyTypeNamed(declared.name);
    if (type && !propertyTypes.has(name)) propertyTypes.set(name, type);
  }
}

export function spacesOf(unit: ProcessingUnit): Space[] {
  const own = unit.all(EmbeddedSpace).filter(({ isInternal }) => !isInternal);
  return [...new Set([...own, ...unit.all(GigaSpace).map(({ space }) => space)])];
}
