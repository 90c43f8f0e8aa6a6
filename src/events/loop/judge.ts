import type { Evidence } from './evidence.js';
import type { Suspect } from './suspect.js';

/** While other work flows, this many failures of an entry alone must each be followed by a success. */
const WITNESSES = 4;
/** With no other work to compare with, an entry must fail this often after the last success. */
const CONFIRMATIONS = 5;
/** More entries than this failing together look like a fault of the target. */
const HANDFUL = 3;
/** So they are watched for this many milliseconds, and for this many retries, in case some go through after all. */
const CROWD_PATIENCE = 1000;
const CROWD_RETRIES = 40;

/** `on-trial`: there is evidence against the entry, and a few quick retries will settle it. */
type Finding = 'guilty' | 'on-trial' | 'unproven';

/** Weighs the plain error that `suspect` has just had. `accused` are all entries with such errors against them. */
export function judge(suspect: Suspect, accused: readonly Suspect[], evidence: Evidence, maxAttempts: number): Finding {
  const witnessed = suspect.witnessed();
  if (witnessed === 0) return 'unproven';
  const { doubt } = evidence;
  const crowd = isCrowd(accused);
  const triedEnough =
    suspect.failuresAlone >= maxAttempts + doubt &&
    (!crowd || evidence.fruitlessRetries >= Math.min(CROWD_RETRIES, 3 * lanesOf(accused)));

  const witnessedAlone = suspect.witnessed(true);
  if (triedEnough && witnessedAlone >= WITNESSES + doubt) return 'guilty';

  // Nothing else is succeeding. Either the other work has run out, and less evidence must do, or the target is down.
  const { beganAt, lastFailedAt } = suspect.failures.at(-1)!.streak;
  const patience = Math.max(evidence.patience, crowd ? CROWD_PATIENCE : 0);
  if (suspect.unansweredFailures < CONFIRMATIONS + doubt || lastFailedAt - beganAt < patience) return 'on-trial';
  // It looks down if entries that had not failed before are failing.
  if (accused.filter(({ newcomer }) => newcomer).length > 1) return 'unproven';
  // What is left of a batch that went in part may have met an outage, unless halving a steady target led to it.
  const singledOut = witnessedAlone > 0 || accused.length <= 2 * witnessed || (witnessed > 1 && doubt === 0);
  if (!singledOut) return 'unproven';
  return triedEnough && !evidence.othersLeft ? 'guilty' : 'on-trial';
}

export function isCrowd(accused: readonly Suspect[]): boolean {
  return lanesOf(accused) > HANDFUL;
}

/** Entries that wait behind the head of their FIFO group cannot be tried, so they count as one with it. */
function lanesOf(accused: readonly Suspect[]): number {
  return new Set(accused.map(({ lane }) => lane)).size;
}
