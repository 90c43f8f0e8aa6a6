// GigaSpaces' receive operation handlers. Each only stands for some options of a polling container.
import type { ReceiveMode } from '../loop/space-feed.js';

export abstract class ReceiveOperationHandler {
  useFifoGrouping = false;

  constructor(readonly receive: ReceiveMode) {}

  setUseFifoGrouping(useFifoGrouping: boolean): void {
    this.useFifoGrouping = useFifoGrouping;
  }

  /** It has no effect, as a container never blocks: a write wakes it at once. */
  setNonBlocking(_nonBlocking: boolean): void {}

  /** It has no effect either. */
  setNonBlockingFactor(_factor: number): void {}
}

export abstract class MultiReceiveOperationHandler extends ReceiveOperationHandler {
  maxEntries = 50;

  setMaxEntries(maxEntries: number): void {
    this.maxEntries = maxEntries;
  }
}

export class SingleTakeReceiveOperationHandler extends ReceiveOperationHandler {
  constructor() {
    super('take');
  }
}

export class SingleReadReceiveOperationHandler extends ReceiveOperationHandler {
  constructor() {
    super('read');
  }
}

export class ExclusiveReadReceiveOperationHandler extends ReceiveOperationHandler {
  constructor() {
    super('exclusive-read');
  }
}

export class MultiTakeReceiveOperationHandler extends MultiReceiveOperationHandler {
  constructor() {
    super('take');
  }
}

export class MultiReadReceiveOperationHandler extends MultiReceiveOperationHandler {
  constructor() {
    super('read');
  }
}

export class MultiExclusiveReadReceiveOperationHandler extends MultiReceiveOperationHandler {
  constructor() {
    super('exclusive-read');
  }
}

/** The options of a polling container that a handler stands for. */
export function receiveOptionsOf(handler: ReceiveOperationHandler) {
  const batchSize = handler instanceof MultiReceiveOperationHandler ? handler.maxEntries : 1;
  return { receive: handler.receive, batchSize, useFifoGrouping: handler.useFifoGrouping };
}
