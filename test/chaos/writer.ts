import { setTimeout as sleep } from 'node:timers/promises';
import { isPoison, WRITERS } from './entries.js';

const BURST = 250;
const TRICKLE = 5;
const PAUSE = 100;
/** An id among a writer's last so many is likely to be in a batch that is on its way to the archive. */
const RECENT = 300;

/**
 * Writes until `load.ended`: at full speed while the type has fewer ids than `load.allowance`, and otherwise in a trickle.
 * A fifth of the writes are newer versions. Nothing is sent twice, as a repeat could cover up a loss.
 */
export async function keepWriting({ rig, type, hasPoison, ledger, number, random }) {
  const { load } = rig;
  const stored = [];
  let nextId = number;

  function chooseId(place) {
    if (stored.length === 0 || place % 5 > 0) {
      do nextId += WRITERS;
      while (!hasPoison && isPoison(nextId));
      return nextId;
    }
    const oldest = random.chance(0.5) ? Math.max(0, stored.length - RECENT) : 0;
    return stored[random.between(oldest, stored.length)];
  }

  while (!load.ended) {
    if (load.paused) {
      await sleep(PAUSE);
      continue;
    }
    const length = ledger.acknowledged.size < load.allowance ? BURST : TRICKLE;
    const versions = Array.from({ length }, (_, place) => ledger.issue(chooseId(place)));
    load.sending++;
    const refused = await rig.call('write', { type, versions });
    load.sending--;
    if (refused) {
      ledger.refusals.push(...refused.map(({ reason }) => reason));
      for (const version of versions.filter((_, place) => !refused.some(({ index }) => index === place))) {
        const [id, revision] = version;
        ledger.acknowledge(version);
        if (revision === 1 && !isPoison(id)) stored.push(id);
      }
    } else {
      ledger.writes.unanswered += length;
      while (!load.ended && !(await rig.call('archived'))) await sleep(PAUSE);
    }
    if (length === TRICKLE) await sleep(PAUSE);
  }
}
