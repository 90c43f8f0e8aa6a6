// Owns a space's file, so that waiting for the disk never blocks the unit's event loop.
import { parentPort } from 'node:worker_threads';
import { messageOf } from '../../../common/errors.js';
import { DamageError } from './checksum.js';
import type { Reply, Request } from './protocol.js';
import { SpaceFile } from './space-file.js';

const file = new SpaceFile();

function answer({ method, argument }: Request): Reply {
  try {
    return { result: file[method](argument as never) };
  } catch (error) {
    return { failure: messageOf(error), isDamage: error instanceof DamageError };
  }
}

parentPort!.on('message', (request: Request) => parentPort!.postMessage(answer(request)));
