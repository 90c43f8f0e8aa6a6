import { expect } from 'chai';
import { problemsOf, startUnit, stopUnits } from '../support/unit.ts';

describe('singletons that refer to each other', () => {
  afterEach(stopUnits);

  const files = {
    'peer.ts': `const log: string[] = [];
      export class Peer {
        log = log; next?: Peer; all: Peer[] = []; name = ''; ready = false;
        constructor(readonly given?: Peer) {}
        setBeanName(name: string) { this.name = name; }
        async afterPropertiesSet() { await null; this.ready = true; log.push(this.name + ' sees ' + this.next?.ready); }
        [Symbol.dispose]() { log.push(this.name + ' ends'); }
      }`,
  };
  const peer = (id, next, attributes = '') => `<bean id="${id}" class="Peer" p:next-ref="${next}" ${attributes}/>`;

  it('are wired, and only the reference back to the first gets an unfinished bean', async () => {
    const unit = await startUnit(peer('a', 'b') + peer('b', 'c') + peer('c', 'a'), files);
    const a = unit.getBean('a');
    expect(a.next.next).to.equal(unit.getBean('c'));
    expect(a.next.next.next).to.equal(a);
    await unit.stop();
    expect(a.log).to.eql(['c sees false', 'b sees true', 'a sees true', 'a ends', 'b ends', 'c ends']);
  });

  it('may do so through a list, an inner bean or themselves', async () => {
    const unit = await startUnit(
      `<bean id="a" class="Peer" p:next-ref="a">
         <property name="all"><list><bean class="Peer" p:next-ref="a"/><ref bean="b"/></list></property>
       </bean>${peer('b', 'a')}`,
      files,
    );
    const a = unit.getBean('a');
    expect([a, ...a.all].map(({ next }) => next === a)).to.eql([true, true, true]);
  });

  it('may be lazy', async () => {
    const unit = await startUnit(peer('a', 'b', 'lazy-init="true"') + peer('b', 'a', 'lazy-init="true"'), files);
    const b = await unit.getBeanAsync('b');
    expect([b.ready, b.next.ready, b.next.next === b]).to.eql([true, true, true]);
  });

  it('may have a constructor in their cycle, wherever it is written', async () => {
    const beans = ['<bean id="a" class="Peer" c:given-ref="b"/>', peer('b', 'c'), peer('c', 'a')];
    for (const order of [beans, beans.toReversed()]) {
      const a = (await startUnit(order.join(''), files)).getBean('a');
      expect(a.given.next.next).to.equal(a);
    }
  });

  it('are refused as prototypes, or through constructors', async () => {
    const prototypes = peer('a', 'b', 'scope="prototype"') + peer('b', 'a', 'scope="prototype"');
    const constructors = '<bean id="a" class="Peer" c:given-ref="b"/><bean id="b" class="Peer" c:given-ref="a"/>';
    for (const xml of [prototypes, constructors]) {
      expect((await problemsOf(xml, files))[0]).to.include('circular dependency: a -> b -> a');
    }
  });
});
