import type { ColdTier } from './cold/cold-tier.js';
import type { HotTier } from './hot-tier.js';
import type { RolloverSettings } from './options.js';
import type { Ownership } from './ownership.js';
import type { Tombstones } from './tombstones.js';

/** What moving and querying both work on. */
export interface Tiers {
  readonly hot: HotTier;
  readonly cold: ColdTier;
  readonly ownership: Ownership;
  readonly tombstones: Tombstones;
  readonly settings: RolloverSettings;
}
