import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import * as spaceunit from 'spaceunit';
import { examplesIn } from '../support/examples.ts';
import { startUnit, stopUnits } from '../support/unit.ts';

const PAGE = 'docs/coming-from-gigaspaces.md';

describe('the guide for users of GigaSpaces', () => {
  afterEach(stopUnits);

  it('ports a unit that processes an order', async () => {
    const [xml, classes] = examplesIn(PAGE).map(({ code }) => code);
    const unit = await startUnit(xml, { 'com/acme/Processor.ts': classes });
    const gigaSpace = unit.getBean('gigaSpace');
    await gigaSpace.write(Object.assign(unit.getBean('processor').unprocessed(), { id: 1 }));
    await unit.idle();
    expect(await gigaSpace.readById('Order', 1)).to.include({ processed: true });
    expect(unit.log.filter(({ level }) => level === 'warn')).to.eql([]);
  });

  it('lists only Java names that are exported', () => {
    const [table] = /^\| For \| Names \|[^]*?\n\n/m.exec(
      readFileSync(new URL(`../../${PAGE}`, import.meta.url), 'utf8'),
    );
    const names = [...table.matchAll(/`@?(\w+)`/g)].map(([, name]) => name);
    expect(names).to.include('EventDriven');
    expect(spaceunit).to.include.keys(names);
  });
});
