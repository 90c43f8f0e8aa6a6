import { report } from './harness.js';
import { scaled, timeAfterWarmUp } from './load.js';

await report(async (name, addresses, setting) => {
  const { count, open } = await import(`./pipelines/${name}.js`);
  const pass = await open(addresses, setting);
  return timeAfterWarmUp(scaled(count), (tweets) => () => pass(tweets));
});
