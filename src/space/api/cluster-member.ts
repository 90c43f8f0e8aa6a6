import type { Logger } from '../../common/logger.js';
import { OptionError } from '../../common/options.js';
import { MOST_PARTITIONS } from './embedded-space.js';

/** Schemas under which every instance would hold all entries. */
export const REPLICATED_SCHEMA = /^a?sync[_-]replicated$/;

export const MEMBER_PARAMETERS: readonly string[] = ['total_members', 'id', 'backup_id'];

/** The place in a cluster that a space's URL states. */
export interface ClusterMember {
  readonly partitions: number;
  readonly backups: number;
  readonly instance: number;
  readonly backupId: number | undefined;
}

/** Reads `total_members=2,1&id=2&backup_id=1`. Undefined for a space that stands alone. */
export function memberOf(parameters: URLSearchParams): ClusterMember | undefined {
  const total = parameters.get('total_members') ?? '1';
  const [, first, second = '0'] = /^\s*(\d+)\s*(?:,\s*(\d+)\s*)?$/.exec(total) ?? [];
  const [partitions, backups] = [Number(first), Number(second)];
  if (!(partitions >= 1 && partitions <= MOST_PARTITIONS)) {
    const form = `the number of partitions, from 1 to ${MOST_PARTITIONS}, and that of each one's backups, as in 2,1`;
    throw new OptionError('url', `has total_members=${total}, which must be ${form}`);
  }
  const instance = placeAmong(partitions, 'id', parameters);
  const backupId = placeAmong(backups, 'backup_id', parameters);
  if (partitions === 1 && backups === 0) return undefined;
  if (instance === undefined && partitions > 1) {
    throw new OptionError('url', `has total_members=${total}, and needs an id that says which member this is`);
  }
  if (partitions > 1 && REPLICATED_SCHEMA.test(parameters.get('cluster_schema') ?? '')) {
    throw new OptionError('url', 'has a replicated cluster_schema: use partitioned, and leave replication to the grid');
  }
  return { partitions, backups, instance: instance ?? 1, backupId };
}

function placeAmong(count: number, name: string, parameters: URLSearchParams): number | undefined {
  const text = parameters.get(name)?.trim();
  // `${clusterInfo.backupId}` is empty on a primary.
  if (!text) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= count) return Number(text);
  const allowed = count === 0 ? 'none' : `only a whole number from 1 to ${count}`;
  throw new OptionError('url', `has ${name}=${text}, and its total_members allows ${allowed}`);
}

/** Only a grid has partitions and backups. Without one, the first member stands for the whole space. */
export function placementOf(
  { partitions, instance, backupId }: ClusterMember,
  { name, grid, logger }: { name: string; grid?: string | undefined; logger: Logger },
): { partitions: number; instance: number } {
  if (grid !== undefined) return { partitions, instance };
  if (instance > 1 || backupId !== undefined) {
    const what = backupId === undefined ? `partition ${instance}` : 'a backup';
    throw new OptionError(
      'url',
      `makes this ${what} of the space "${name}", which needs a grid. Run with --grid URL, or keep only the first member.`,
    );
  }
  logger.warn(
    { space: name },
    `Without a grid, the member of the space "${name}" is its only partition, with no backup.`,
  );
  return { partitions: 1, instance: 1 };
}
