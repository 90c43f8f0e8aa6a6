import { SpaceUnitError } from '../../common/errors.js';
import { nearMiss } from '../../common/near-miss.js';
import { membersOf } from '../../kernel/classes/members.js';
import { clusteredView } from '../../namespaces/os-core/giga-space.js';
import { propertyTypeNamed } from '../../namespaces/os-core/space-type.js';
import { EmbeddedSpace } from '../../space/api/embedded-space.js';
import { GigaSpace } from '../../space/api/giga-space.js';
import type { Space } from '../../space/api/space.js';
import type { SpaceType } from '../../space/entries/types/space-type.js';
import type { ProcessingUnit } from '../processing-unit.js';

/** The way into all partitions of the space that declares a type, or else whose containers name it, or else the only one. */
export function targetOf(unit: ProcessingUnit, typeName: string): GigaSpace {
  const { logger } = unit.settings;
  const spaces = spacesOf(unit);
  const knowing = spaces.filter(({ types }) => types.find(typeName));
  const declaring = knowing.filter(({ types }) => types.find(typeName)?.declaredId !== undefined);
  const [space, ...others] = [declaring, knowing].find(({ length }) => length > 0) ?? spaces;
  if (!space) throw new SpaceUnitError(`${typeName} cannot be fed: the unit has no space`);
  if (others.length > 0) {
    const names = [space, ...others].map(({ name }) => `"${name}"`).join(' or ');
    throw new SpaceUnitError(`${typeName} could be fed to the space ${names}: declare its space-type in exactly one`);
  }
  const known = [...space.types.all()].map(({ name }) => name);
  const meant = knowing.length === 0 ? nearMiss(typeName, known) : undefined;
  if (meant) logger.warn({ typeName }, `The unit names no type ${typeName}, which is fed. Did you mean ${meant}?`);
  declareFields(space.types.of(typeName));
  return clusteredView(unit.all(GigaSpace).find((one) => one.space === space) ?? new GigaSpace({ space }));
}

/** The fields of a class say what its CSV columns hold, as `fixed-property` does. */
function declareFields({ class: entryClass, propertyTypes }: SpaceType): void {
  for (const [name, declared] of entryClass ? membersOf(entryClass).fields : []) {
    const type = declared && propertyTypeNamed(declared.name);
    if (type && !propertyTypes.has(name)) propertyTypes.set(name, type);
  }
}

export function spacesOf(unit: ProcessingUnit): Space[] {
  return [...new Set([...unit.all(EmbeddedSpace), ...unit.all(GigaSpace).map(({ space }) => space)])];
}
