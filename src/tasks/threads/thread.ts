// What runs in each thread of a deployment.
import { type MessagePort, workerData } from 'node:worker_threads';
import { messageOf } from '../../common/errors.js';
import { ClassTable } from '../class-table.js';
import { type Classes, decode, encode, type Encoded, type EncodedError, encodeError } from '../encoding.js';
import type { Outcome } from '../executor.js';
import { instancesIn } from '../instances.js';
import type { GridJob } from '../task.js';
import { load } from './load.js';
import { type Step, TIME_SLICE } from './progress.js';
import { ResourceFailure, Resources } from './resources.js';

export interface ThreadData {
  readonly code: string;
  /** The deployment and its node, for messages. */
  readonly name: string;
  readonly node: string;
}

export interface Batch {
  readonly jobs: readonly Encoded[];
  readonly progress: MessagePort | undefined;
}

const { code, name, node } = workerData as ThreadData;
const table = new ClassTable();
const resources = new Resources();
const named = new Set<string>();
const classes: Classes = {
  prototypeOf: (id) => table.prototypeOf(id),
  idOf(instance) {
    const id = table.idOf(instance);
    if (id !== undefined) named.add(id);
    return id;
  },
};
let loading: Promise<void> | undefined;

export async function run({ jobs, progress }: Batch): Promise<Outcome> {
  try {
    await (loading ??= load(code, table));
  } catch (error) {
    return failure(`${name} could not be loaded on ${node}`, error);
  }
  named.clear();
  const results: (Encoded | EncodedError)[] = [];
  const start = performance.now();
  progress?.postMessage('begun');
  for (const encoded of jobs) {
    const job = decode(encoded, classes) as GridJob;
    try {
      if (!resources.inject(job)) await resources.provide(job);
      const data = await job.execute();
      results.push(
        encode(data, typeof data === 'number' ? [] : instancesIn(data, `${job.constructor.name}.execute()`), classes),
      );
    } catch (error) {
      if (error instanceof ResourceFailure) {
        // The jobs before this one may be another task's. It fails again at the head of a batch.
        if (results.length > 0) break;
        return failure(`The resource ${error.resource} could not be deployed on ${node}`, error.cause);
      }
      results.push(encodeError(error, classes));
    }
    progress?.postMessage([results.at(-1)!, [...named]] satisfies Step);
    if (performance.now() - start > TIME_SLICE) break;
  }
  return { kind: 'done', results, classes: [...named], took: performance.now() - start };
}

export async function undeploy(): Promise<string[]> {
  const failures = await resources.undeploy();
  // A thread's output passes through the main thread, and would be cut off.
  for (const stream of [process.stdout, process.stderr]) {
    if (stream.writableLength > 0) await new Promise((resolve) => stream.write('', resolve));
  }
  return failures;
}

function failure(what: string, error: unknown): Outcome {
  return { kind: 'failed', message: `${what}: ${messageOf(error)}`, cause: encodeError(error, classes) };
}
