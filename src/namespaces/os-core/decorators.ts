import { MemberMarks, type AnyMemberDecorator, type BareDecorator } from '../../common/decorators.js';
import { type GigaSpaceContextOptions, gigaSpaceMembers } from '../../space/api/space-task.js';

export { type GigaSpaceContextOptions, gigaSpaceMembers };
export const clusterInfoMembers = new MemberMarks<undefined>();
export const postPrimaries = new MemberMarks<undefined>();
export const postBackups = new MemberMarks<undefined>();

/** Fills a field, or calls a method, with a GigaSpace. A string is the bean's name. */
export const GigaSpaceContext: AnyMemberDecorator &
  ((options?: GigaSpaceContextOptions | string) => AnyMemberDecorator) = gigaSpaceMembers.optionalDecorator({});

/** Fills a field, or calls a method, with the unit's ClusterInfo. */
export const ClusterInfoContext: BareDecorator = clusterInfoMembers.optionalDecorator(undefined);

/** Calls a method, and awaits it, when the unit has started as the primary, and whenever it is promoted. */
export const PostPrimary: BareDecorator = postPrimaries.optionalDecorator(undefined);

/** Calls a method when the unit has started as a backup, and whenever it is deposed. Only a grid has backups. */
export const PostBackup: BareDecorator = postBackups.optionalDecorator(undefined);
