import { setTimeout as sleep } from 'node:timers/promises';
import { GridUnavailableError } from '../../errors.js';
import type { OutboxRule } from '../outbox.js';
import type { Step } from './library.js';
import type { Link } from './link.js';

const INTERVAL = 100;
const ON_ENTRIES: readonly Step[] = ['acquire', 'claim', 'gather', 'lock', 'overdraw', 'scan', 'barriers', 'write'];

/** Keeps the clients of a space that has a data source or an endpoint from a partition until that is ready. */
export class LoadGate {
  #isOpen = false;
  #waiting: Promise<void> | undefined;

  constructor(
    private readonly link: Link,
    private readonly label: string,
    private readonly timeout: number,
  ) {}

  /** What a step has to wait for, if anything. */
  before(step: Step): Promise<void> | undefined {
    if (this.#isOpen || !ON_ENTRIES.includes(step)) return undefined;
    return (this.#waiting ??= this.#wait().finally(() => (this.#waiting = undefined)));
  }

  async #wait(): Promise<void> {
    for (const deadline = performance.now() + this.timeout; performance.now() < deadline; await sleep(INTERVAL)) {
      const [, , , result] = await this.link.send({ step: 'serve', json: {}, durable: false });
      if ((this.#isOpen = (result as number[])[0] === 1)) return;
    }
    throw new GridUnavailableError(`${this.label} has not finished its initial load within ${this.timeout} ms`);
  }
}

/** What `serve.lua` is told. */
export function encodeServing(rule: OutboxRule | undefined): object {
  const only = rule?.typeNames && Object.fromEntries(rule.typeNames.map((name) => [name, true]));
  return { serve: true, outbox: rule && JSON.stringify({ only }) };
}
