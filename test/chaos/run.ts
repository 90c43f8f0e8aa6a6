// Writes into a unit while its processes are killed and frozen. The seed fixes the order of the faults, their lengths,
// the point in the load at which each strikes, and the writers' choices. Timing is the machine's own.
import { readdirSync } from 'node:fs';
import { WRITERS } from './entries.js';
import { Ledger } from './ledger.js';
import { seeded } from './random.js';
import { keepWriting } from './writer.js';

/** How often a fault strikes while the one before it, on another process, is still at work. */
const OVERLAP = 0.3;

/** Each file in faults/ exports a function from the rig to faults: `{ name, target, inflict(random) }`. */
async function faultsFor(rig) {
  const files = readdirSync(new URL('faults', import.meta.url)).toSorted();
  const modules = await Promise.all(files.map((file) => import(`./faults/${file}`)));
  return modules.flatMap((module) => module.default(rig));
}

/** Every kind once in a shuffled order, then again, until there are enough. */
function scheduleOf(kinds, count, random) {
  if (kinds.length === 0) throw new RangeError('No fault has such a name');
  const schedule = [];
  while (schedule.length < count) schedule.push(...random.shuffled(kinds));
  return schedule;
}

/** Archiving resumes unaided after each fault, or the run fails here. */
async function untilArchiving(rig) {
  const before = await rig.until('the unit answers', () => rig.call('archived'));
  await rig.until('every container archives again', async () => {
    const now = await rig.call('archived');
    return now && rig.streams.every(({ type }) => now[type] > before[type]);
  });
}

/** Acknowledges at least `entries` ids under at least `faults` faults, and returns once the unit has gone idle. */
export async function runChaos(rig, { seed, entries, faults, only = /./, onFault = () => {} }) {
  const random = seeded(seed, 'schedule');
  const schedule = scheduleOf(
    (await faultsFor(rig)).filter(({ name }) => only.test(name)),
    faults,
    random,
  );
  const ledgers = Object.fromEntries(rig.streams.map(({ type }) => [type, new Ledger()]));
  const written = () => Object.values(ledgers).reduce((sum, { acknowledged }) => sum + acknowledged.size, 0);
  const { load } = rig;
  const writers = rig.streams.flatMap(({ type, writtenBehind }) =>
    Array.from({ length: WRITERS }, (_, number) =>
      keepWriting({
        rig,
        type,
        hasPoison: !writtenBehind,
        ledger: ledgers[type],
        number,
        random: seeded(seed, `${type} ${number}`),
      }),
    ),
  );
  const burst = Math.ceil(entries / schedule.length / rig.streams.length);
  const atWork = [];

  async function inflict(fault, place) {
    onFault(fault.name, place + 1, written());
    rig.afflicted.add(fault.target);
    await fault.inflict(seeded(seed, `fault ${place}`));
    rig.afflicted.delete(fault.target);
  }

  try {
    for (const [place, fault] of schedule.entries()) {
      const overlaps = random.chance(OVERLAP) && atWork.length === 1 && schedule[place - 1].target !== fault.target;
      if (!overlaps) {
        await Promise.all(atWork.splice(0));
        await untilArchiving(rig);
      }
      // Each fault has a burst of writes of its own, and strikes in the middle of it.
      const strikeAt = written() + random.between(burst / 2, 2 * burst);
      load.allowance = Math.max(...Object.values(ledgers).map(({ acknowledged }) => acknowledged.size)) + burst;
      await rig.until('writes are acknowledged', () => rig.afflicted.size > 0 || written() >= strikeAt);
      const work = inflict(fault, place);
      // Its failure is met when it is awaited.
      work.catch(() => {});
      atWork.push(work);
    }
    await Promise.all(atWork);
    load.allowance = Math.ceil(entries / rig.streams.length);
    await rig.until('all entries are acknowledged', () => written() >= entries);
  } finally {
    load.ended = true;
    await Promise.allSettled(atWork);
  }
  await Promise.all(writers);
  const leftovers = await rig.until('the unit is idle', () => rig.call('leftovers'));
  return { ledgers, leftovers, faults: schedule.map(({ name }) => name) };
}
