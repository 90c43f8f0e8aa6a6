import { availableParallelism, cpus, machine, totalmem, type } from 'node:os';

/** The line that goes with any measured figure. */
export function describeMachine() {
  const memory = Math.round(totalmem() / 2 ** 30);
  return `${availableParallelism()} cores of ${cpus()[0].model}, ${memory} GiB, ${type()} ${machine()}, Node ${process.versions.node}.`;
}
