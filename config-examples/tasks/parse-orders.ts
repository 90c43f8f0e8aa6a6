import { type TaskResult, UserResource } from 'spaceunit';
import { type Order, OrderParser } from './order-parser.ts';

class ParseOrder {
  @UserResource(OrderParser) parser!: OrderParser;

  constructor(readonly message: Buffer) {}

  execute(): Order {
    return this.parser.parse(this.message);
  }
}

export class ParseOrders {
  split(_gridSize: number, messages: Buffer[]) {
    return messages.map((message) => new ParseOrder(message));
  }

  reduce(results: TaskResult<Order>[]) {
    return {
      orders: results.flatMap(({ data }) => data ?? []),
      rejected: results.flatMap(({ error }) => error?.message ?? []),
    };
  }
}
