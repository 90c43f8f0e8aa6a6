// A unit must use the copy of spaceunit that runs it: the classes of another copy would fail every `instanceof` in this one.
export const RUNNING_COPY = new URL('../../index.js', import.meta.url).href;

const FOLDER = new URL('.', RUNNING_COPY).href;
const ENTRY_POINTS = new Map([
  ['spaceunit', RUNNING_COPY],
  ['spaceunit/testing', `${FOLDER}testing/index.js`],
]);

export const isOwnModule = (url: string): boolean => url.startsWith(FOLDER);

/** The URL of the module, if the specifier names one of this package. */
export const ownEntryPoint = (specifier: string): string | undefined => ENTRY_POINTS.get(specifier);
