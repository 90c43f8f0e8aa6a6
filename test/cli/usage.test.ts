import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { expectStatus, killChildren, spaceunit } from './launch.js';

describe('the spaceunit command', () => {
  afterEach(killChildren);

  it("prints the package's version", async () => {
    const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
    expect(await spaceunit('.', ['--version'])).to.deep.equal({ status: 0, stdout: `${version}\n`, stderr: '' });
  });

  it('has help that lists what the manual lists', async () => {
    const manual = readFileSync(new URL('../../docs/command-line.md', import.meta.url), 'utf8');
    const helps = await Promise.all(['run', 'validate'].map((command) => spaceunit('.', [command, '--help'])));
    const flags = helps.flatMap(({ stdout }) => stdout.match(/(?<=^ {2})(-D|--[\w-]+)/gm));
    expect(new Set(manual.match(/(?<=^\| `)(-D|--[\w-]+)/gm))).to.deep.equal(new Set(flags));
  });

  for (const [args, message] of [
    ['', 'Usage: spaceunit'],
    ['rnu', 'Did you mean run?'],
    ['run', "missing required argument 'unit'"],
    ['run a b --instance 1', '--instance is for one unit'],
    ['run . --exit-when-idel', 'Did you mean --exit-when-idle?'],
    ['run . --feed tweets.jsonl', '--feed takes TYPE=FILE'],
    ['run . --feed A=- --feed B=-', 'only one --feed can read standard input'],
    ['run . -D hunter2', '-D takes key=value'],
    ['run . --password=hunter2', 'unknown option'],
    ['run . --log-level loud', 'debug, info, warn, error'],
    ['validate', "missing required argument 'paths'"],
    ['validate . --format xml', 'text, json'],
  ]) {
    it(`exits with 2 for "spaceunit ${args}"`, async () => {
      const result = await spaceunit('.', args.split(' ').filter(Boolean));
      expectStatus(result, 2);
      expect(result.stderr).to.include(message).and.not.include('hunter2');
    });
  }
});
