// Three partitions on a cluster of three primaries and three replicas, where every write waits for a replica.
import { openOn } from './spaceunit-valkey.js';

export { count } from './spaceunit-valkey.js';

export const open = ({ mongo, cluster }, setting) => openOn(cluster, 3, mongo, setting);
