import { type AnyMemberDecorator, type BareDecorator, MemberMarks } from '../common/decorators.js';
import { SpaceUnitError } from '../common/errors.js';

export type ResourceClass = new () => object;

export const resourceFields = new MemberMarks<ResourceClass>();
export const onDeployed = new MemberMarks<undefined>();
export const onUndeployed = new MemberMarks<undefined>();

/** Fills a job's field with the one instance of a class that the job's thread has. */
export function UserResource(type: new () => object): AnyMemberDecorator {
  if (typeof type === 'function') return resourceFields.decorator(type);
  throw new SpaceUnitError('@UserResource needs a class that is declared already, as in @UserResource(Parser)');
}

/** Calls a resource's method, and awaits it, before the first job gets the resource. */
export const OnDeployed: BareDecorator = onDeployed.optionalDecorator(undefined);

/** Calls a resource's method, and awaits it, when its code is replaced or undeployed, or its node stops. */
export const OnUndeployed: BareDecorator = onUndeployed.optionalDecorator(undefined);
