import { expect } from 'chai';
import { EntryAlreadyInSpaceError, ReadModifiers, SpaceUnitError } from 'spaceunit';
import { expectRejection, item } from '../support/spaces.js';
import { startUnit, stopUnits } from '../support/unit.ts';

const SPACE = '<os-core:embedded-space id="space"/>';
const withChildren = (xml) => `${SPACE}<os-core:giga-space id="gigaSpace" space="space">${xml}</os-core:giga-space>`;

describe('Default modifiers in XML', () => {
  afterEach(stopUnits);

  it('add up, kind by kind', async () => {
    const unit = await startUnit(
      withChildren(`
        <os-core:write-modifier value="WRITE_ONLY"/>
        <os-core:read-modifier value="DIRTY_READ"/>
        <os-core:read-modifier value="MEMORY_ONLY_SEARCH"/>`),
    );
    const gigaSpace = unit.getBean('gigaSpace');
    await gigaSpace.write(item(1));

    await expectRejection(gigaSpace.write(item(1)), EntryAlreadyInSpaceError);
    expect(gigaSpace.getDefaultReadModifiers()).to.eql(ReadModifiers.MEMORY_ONLY_SEARCH.add(ReadModifiers.DIRTY_READ));
    expect(unit.log).to.eql([]);
  });

  it('can be properties of the factory bean', async () => {
    const unit = await startUnit(`${SPACE}
      <bean id="gigaSpace" class="org.openspaces.core.GigaSpaceFactoryBean">
        <property name="space" ref="space"/>
        <property name="defaultReadModifiers"><list><value>FIFO</value></list></property>
      </bean>`);
    expect(unit.getBean('gigaSpace').getDefaultReadModifiers()).to.eql(ReadModifiers.FIFO);
  });

  it('get a warning, and fail their calls, if they cannot work', async () => {
    const unit = await startUnit(withChildren('<os-core:take-modifier value="EVICT_ONLY"/>'));

    expect(JSON.stringify(unit.log)).to.include('each take with the default TakeModifiers.EVICT_ONLY will fail');
    await expectRejection(unit.getBean('gigaSpace').take('Item'), SpaceUnitError, /evicts nothing/);
  });

  it('stop the start if their kind has no such name', async () => {
    const starting = startUnit(withChildren('<os-core:take-modifier value="WRITE_ONLY"/>'));
    await expectRejection(starting, SpaceUnitError, /must be among NONE, FIFO, .* not "WRITE_ONLY"/);
  });
});
