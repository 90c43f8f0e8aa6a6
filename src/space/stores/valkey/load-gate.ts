import { setTimeout as sleep } from 'node:timers/promises';
import { GridUnavailableError } from '../../errors.js';
import type { OutboxRule } from '../outbox.js';
import type { Step } from './library.js';
import type { Link } from './link.js';

const INTERVAL = 100;
const ON_ENTRIES: readonly Step[] = [
  'acquire',
  'claim',
  'gather',
  'lock',
  'overdraw',
  'restate',
  'scan',
  'barriers',
  'write',
];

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

  /** After a loss, the partition has to get ready anew. */
  close(): void {
    this.#isOpen = false;
  }

  async #wait(): Promise<void> {
    for (const deadline = performance.now() + this.timeout; performance.now() < deadline; await sleep(INTERVAL)) {
      if ((this.#isOpen = (await standingOf(this.link)).isReady)) return;
    }
    throw new GridUnavailableError(`${this.label} has not finished its initial load within ${this.timeout} ms`);
  }
}

export interface Standing {
  /** Whether clients may come. */
  readonly isReady: boolean;
  readonly isLoaded: boolean;
  readonly outbox: OutboxRule | undefined;
  /** After a loss that is not made good yet: the token of the primary in what the server came back with, or empty. */
  readonly lostUnder: string | undefined;
  /** Whether a process of format 1 holds the lease. */
  readonly hasOlderPrimary: boolean;
  /** Whether the stamp is from a time that this copy of the partition has missed. */
  lacks(stamp: number): boolean;
}

type ServeResult = [number, number, string, number, string, number, string, string];

export async function standingOf(link: Link): Promise<Standing> {
  const [status, , , result] = await link.send({ step: 'serve', json: {}, durable: false });
  if (status === 'again') return standingOf(link);
  const [isReady, isLoaded, rule, isLost, primary, isOlder, clock, gap] = result as ServeResult;
  const [gapStart, gapEnd] = gap.split(' ').map(Number) as [number, number];
  const { only } = JSON.parse(rule || '{}') as { only?: object };
  return {
    isReady: isReady === 1,
    isLoaded: isLoaded === 1,
    outbox: rule ? { typeNames: only && Object.keys(only) } : undefined,
    lostUnder: isLost ? primary : undefined,
    hasOlderPrimary: isOlder === 1,
    lacks: (stamp) => stamp > Number(clock) || (stamp > gapStart && stamp < gapEnd),
  };
}

/** What `serve.lua` is told. */
export function encodeServing(rule: OutboxRule | undefined): object {
  const only = rule?.typeNames && Object.fromEntries(rule.typeNames.map((name) => [name, true]));
  return { serve: true, outbox: rule && JSON.stringify({ only }) };
}
