import type { TaskGrid } from 'spaceunit';
import { ParseOrders } from './parse-orders.ts';

export class Inbox {
  constructor(private readonly grid: TaskGrid) {}

  receive(messages: Buffer[]) {
    return this.grid.execute(ParseOrders, messages, { timeout: 60_000 });
  }
}
