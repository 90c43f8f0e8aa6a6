// node main.js [valkey://host:port]
// Parses XML messages, one job each. With a URL, set SPACEUNIT_GRID_SECRET here and for some nodes, which need no code:
// spaceunit node --grid valkey://host:port
import { ProcessingUnit } from 'spaceunit';

const [grid] = process.argv.slice(2);
const messages = Array.from(
  { length: 100 },
  (_, n) => `<order id="A-${n}" placed="2025-03-01"><line quantity="${n}" price="2.5"/></order>`,
);
messages.push('<order id="B-1"><line></order>');

const unit = await ProcessingUnit.start(import.meta.dirname, { grid });
try {
  const { orders, rejected } = await unit.getBean('inbox').receive(messages.map((text) => Buffer.from(text)));
  console.log(`Parsed ${orders.length} orders, worth ${orders.reduce((sum, { total }) => sum + total, 0)}.`);
  for (const reason of rejected) console.log(`Rejected: ${reason}`);
} finally {
  await unit.stop();
}
