import { formatDiagnostic } from '../common/diagnostic.js';
import { makeDefaultDataFolder } from './options.js';
import type { PlannedMember } from './plan-group.js';
import { type PlannedUnit, planToStart } from './plan-unit.js';

/** Logs the warnings of a unit that is about to start, and plans each partition that this process serves. */
export async function planInstances({ path, options, planned: first }: PlannedMember): Promise<PlannedUnit[]> {
  const { logger, grid, clusterInfo, dataDir } = first.settings;
  for (const warning of first.diagnostics) logger.warn({}, formatDiagnostic(warning));
  const { numberOfInstances, numberOfBackups } = first.sla;
  if (grid === undefined && options.partitions === undefined && numberOfInstances + numberOfBackups > 1) {
    const asked = `number-of-instances="${numberOfInstances}" and number-of-backups="${numberOfBackups}"`;
    const unit = options.group ? path : 'the unit';
    logger.warn({}, `The SLA has ${asked}. Without a grid, ${unit} runs as one partition, with no backup.`);
  }

  const plans = [first];
  while (options.instance === undefined && plans.length < clusterInfo.numberOfInstances) {
    plans.push(await planToStart(path, { ...options, instance: plans.length + 1 }));
  }
  if (dataDir && options.dataDir === undefined && first.spaceNames.length > 0) makeDefaultDataFolder(dataDir);
  return plans;
}
