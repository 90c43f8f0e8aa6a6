import { randomUUID } from 'node:crypto';
import { ChangeSet, SpaceDocument } from 'spaceunit';

/**
 * Does three things in the other of two partitions, which an Order's id plus 1 routes to. The copies show writes that
 * are lost or out of order. A Receipt has a new id at each attempt and a Total only grows, so those show repeats too.
 */
export class OrderListener {
  cluster;

  async onEvent(orders) {
    const Side = (orders[0].properties.Id + 1) % 2;
    await this.cluster.writeMultiple(
      orders.flatMap(({ properties }) => [
        new SpaceDocument('OrderCopy', { ...properties, Side }),
        new SpaceDocument('Receipt', { Id: randomUUID(), Side, Order: properties.Id, Revision: properties.Revision }),
      ]),
    );
    const total = new SpaceDocument('Total', { Id: Side });
    await this.cluster.change(total, new ChangeSet().increment('Orders', orders.length), { upsert: true });
  }
}
