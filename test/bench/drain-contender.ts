import { archivingSpace, newDataDir } from './archiving-space.js';
import { report } from './harness.js';
import { inBatches, scaled, timeAfterWarmUp } from './load.js';

const CONTENDERS = {
  async bare(database, address, setting) {
    const store = await database.bare(address, setting);
    return (tweets) => () => store(tweets);
  },

  async spaceunit(database, address) {
    const { container, write } = await archivingSpace(database.handler(address), undefined, newDataDir());
    return async (tweets) => {
      await inBatches(tweets, { batch: 1000, concurrency: 4 }, write);
      return async () => {
        await container.start();
        await container.idle();
        await container.stop();
      };
    };
  },
};

await report(async (contender, name, address, setting) => {
  const database = await import(`./databases/${name}.js`);
  return timeAfterWarmUp(scaled(database.count), await CONTENDERS[contender](database, address, setting));
});
