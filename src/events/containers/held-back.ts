/**
 * The names of containers that `start()` leaves paused. A supervised process fills it for as long as its unit
 * starts, so that what an operator has paused does not work even for a moment.
 */
export const heldBack = new Set<string>();
