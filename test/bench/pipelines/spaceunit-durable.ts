// The same with a data directory, so that each write and each commit is synced to disk before it is acknowledged.
import { newDataDir } from '../archiving-space.js';
import { open as openSpace } from './spaceunit.js';

export { count } from './spaceunit.js';

export const open = (addresses, setting) => openSpace(addresses, setting, newDataDir());
