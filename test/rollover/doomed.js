// Moves date 101, and is killed when the move has reported a step so many times.
import { DateRollover, EmbeddedSpace, GigaSpace, SpaceDocument, SqlDataSource } from 'spaceunit';

const { url, place, verb, step, times, trades } = JSON.parse(process.argv[2]);
let seen = 0;
const ignore = () => {};
const debug = (fields) => fields.step === step && ++seen === times && process.kill(process.pid, 'SIGKILL');
const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };

const space = new EmbeddedSpace({ name: 'test', logger, ...place });
await space.open();
const gigaSpace = new GigaSpace({ space });
await gigaSpace.writeMultiple(trades.map((properties) => new SpaceDocument('Trade', properties)));
const options = {
  gigaSpace,
  dataSource: new SqlDataSource({ url }),
  typeName: 'Trade',
  dateProperty: 'AsOf',
  batchSize: 10,
};
if (verb === 'restore') await new DateRollover(options).roll(101);
await new DateRollover({ ...options, timeout: 5000, logger: { ...logger, debug } })[verb](101);
process.exit(1);
