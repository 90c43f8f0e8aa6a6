/** The name of a mirror that is given none. */
export const USUAL_MIRROR = 'mirror-service';

/**
 * The name under which a mirror is found, in a process and on a grid. It goes by the source space where it can, as
 * the mirrors of most applications have the same name.
 */
export function addressOf({ name, sourceSpace }: { name: string; sourceSpace?: string | undefined }): string {
  return sourceSpace === undefined ? name : `${sourceSpace}.mirror`;
}

/** Where a space looks for its mirror, in order. */
export function addressesFor(sourceSpace: string, name = USUAL_MIRROR): string[] {
  return [addressOf({ name, sourceSpace }), addressOf({ name })];
}

/** As the links between units name it. */
export function theMirror(address: string): string {
  return `the mirror "${address}"`;
}
