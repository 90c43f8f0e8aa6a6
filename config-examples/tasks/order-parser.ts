import { XMLParser } from 'fast-xml-parser';
import { OnDeployed, OnUndeployed } from 'spaceunit';

export interface Order {
  id: string;
  placed: Date;
  total: number;
}

interface OrderXml {
  order: { id: string; placed: string; line: { quantity: string; price: string }[] };
}

/** Stands for anything that is costly to set up. Each node makes one, and all of its jobs share it. */
export class OrderParser {
  #xml?: XMLParser;

  @OnDeployed
  open() {
    this.#xml = new XMLParser({ ignoreAttributes: false, attributeNamePrefix: '', isArray: (tag) => tag === 'line' });
    console.log(`The parser is ready in process ${process.pid}.`);
  }

  @OnUndeployed
  close() {
    this.#xml = undefined;
    console.log(`The parser is closed in process ${process.pid}.`);
  }

  parse(message: Buffer): Order {
    const { order }: OrderXml = this.#xml!.parse(message, true);
    const total = order.line.reduce((sum, { quantity, price }) => sum + Number(quantity) * Number(price), 0);
    return { id: order.id, placed: new Date(order.placed), total };
  }
}
