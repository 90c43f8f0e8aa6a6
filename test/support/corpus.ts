import { fileURLToPath } from 'node:url';

/** Public configuration files of other projects. They are kept beside the repository, not in it. */
export const CORPUS =
  process.env.SPACEUNIT_CORPUS ?? fileURLToPath(new URL('../../../shared/pu-corpus', import.meta.url));
