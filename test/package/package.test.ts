import { pathToFileURL } from 'node:url';
import { expect } from 'chai';
import { dependencyOf, installAndRun, installTools } from './install.ts';
import { describeReadme } from './readme.ts';
import { copyOfCheckout, killShells, shell } from './shell.ts';

// The tests share one copy of the checkout, which the first command of the README installs and builds.
describe('the checkout', function () {
  this.timeout(600_000);
  let checkout, url;

  before(async () => {
    checkout = await copyOfCheckout();
    url = `git+${pathToFileURL(checkout).href}`;
  });
  afterEach(killShells);
  after(killShells);

  describeReadme(() => checkout);

  it('installs from its git URL with npm, runs, and makes new units depend on that URL', async () => {
    expect(dependencyOf(await installAndRun(`npm install "${url}"`))).to.include(`${url}#`);
  });

  it('installs from its git URL with pnpm, and runs', async () => {
    const pinned = `${url}#${(await shell(checkout, 'git rev-parse HEAD')).trim()}`;
    await installAndRun(`"${await installTools()}/.bin/pnpm" add "--allow-build=spaceunit@${pinned}" "${pinned}"`);
  });
});
