import { SetupError } from '../../common/faults.js';

/** Node.js looks for an optional package from spaceunit's own folder, so installing it in a project may not be enough. */
export function missingPackages(what: string, packages: readonly string[], cause?: unknown): SetupError {
  return new SetupError(
    `${what} is not installed beside the spaceunit that runs. Use the project's node_modules/.bin/spaceunit, ` +
      `not a global one, after: npm install ${packages.join(' ')}`,
    { cause },
  );
}
